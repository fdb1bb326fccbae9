"""Passes that map a Program to a safer Program: the software half of each defence."""
