"""Tells a tenant's own servers what happened, by id."""
