"""Judges programs: by symbolic execution, by proof and by abstract interpretation."""
