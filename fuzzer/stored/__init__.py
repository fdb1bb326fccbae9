"""What is done with findings that are on disk: replaying them, regressing them, and their pages."""
