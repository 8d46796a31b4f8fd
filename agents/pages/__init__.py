"""Pages about accounts, and what every page shares."""
