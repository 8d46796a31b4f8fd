"""Turns conversations into current, dated, connected facts. docs/consolidation.md describes it."""
