"""Relational symbolic execution. docs/explanation/verification.md explains the method."""
