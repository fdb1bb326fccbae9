"""Judges a design's runs against the model's."""
