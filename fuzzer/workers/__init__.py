"""The processes in which RTL runs."""
