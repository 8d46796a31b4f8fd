"""Extracts and judges with the built-in reader, which needs no language model."""
