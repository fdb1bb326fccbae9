"""Serberus: the rules of static constant time, and the passes that make it speculative."""
