"""Relational symbolic execution. docs/verification.md explains the method."""
