"""Stores, minimises, explains and replays what a campaign has found."""
