"""What time does to memories: they expire, fade, are archived, and at last are deleted."""
