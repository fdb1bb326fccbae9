"""Designs: their manifests, the Verilator build, and simulation."""
