"""Looks past the failures that the user has accepted, for others in the same runs."""
