"""Memories as rows: their owners, indexes, vectors and graph, and reading them back."""
