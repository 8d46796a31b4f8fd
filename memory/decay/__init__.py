"""What time does to memories: they expire or fade, and the passing ones are archived and at last deleted."""
