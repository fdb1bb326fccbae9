"""Follows a run through the design's netlist, with what the contract hides as symbols."""
