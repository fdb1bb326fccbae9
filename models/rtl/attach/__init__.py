"""Attaches a core by its own ports: the wrapper is written from its manifest."""
