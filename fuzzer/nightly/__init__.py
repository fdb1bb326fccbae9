"""A night's campaigns: what is declared, how each is judged, and the reports."""
