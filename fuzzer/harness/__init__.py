"""Runs one test case on the model and on a design, and establishes why it fails."""
