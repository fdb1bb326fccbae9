"""Fits a contract to the pairs of inputs that a design tells apart."""
