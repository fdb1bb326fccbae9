"""Builds a design and the testbench with Verilator."""
