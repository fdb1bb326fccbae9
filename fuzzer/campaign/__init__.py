"""A campaign: its plan, its loop, and the state from which it resumes."""
