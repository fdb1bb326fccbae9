"""Runs programs on a design that has been built."""
