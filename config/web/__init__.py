"""The web process: its server, limits, probes and error pages."""
