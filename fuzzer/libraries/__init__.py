"""Checking many functions of a library, in several builds, from a policy file."""
