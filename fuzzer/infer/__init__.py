"""Infers a design's contract: gather pairs, fit, fuzz the fit, and repeat."""
