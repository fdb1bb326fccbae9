"""One file of a project: what a pass reads, and what it must give back in its place."""
