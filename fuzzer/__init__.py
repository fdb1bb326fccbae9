"""Test cases, campaigns and findings."""
