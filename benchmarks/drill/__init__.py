"""Faults under a mixed load, on the whole production arrangement, and then an audit of what was acknowledged."""
