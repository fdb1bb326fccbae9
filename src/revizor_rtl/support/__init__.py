"""Errors, files and the cache: what every other layer uses."""
