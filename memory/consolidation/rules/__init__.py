"""Extraction and reconciliation with no language model: general patterns of English, and the embedder."""
