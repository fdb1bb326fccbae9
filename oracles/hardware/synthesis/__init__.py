"""Inputs that chance would not draw: rare paths, and rare relations between operands."""
