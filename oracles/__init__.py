"""Judges of results and traces. Nothing here runs a campaign."""
