"""Extraction and reconciliation by a language model, whose answers are treated as untrusted input."""
