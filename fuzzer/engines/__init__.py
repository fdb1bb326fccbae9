"""Engines decide which cases a campaign runs. They see coverage, and never decide a verdict."""
