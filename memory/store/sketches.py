"""Narrows a very large collection by its sketches, the signs of its vectors, before the vectors are compared."""

SEARCHED_EXACTLY = 5_000  # memories. A collection up to this size needs no shortlist.


def on_shortlist(*, collection: str, vector: str, size: str) -> str:
    """The SQL condition that a memory is among those with the nearest sketches. Each argument is SQL too."""
    return f"""id = ANY(ARRAY(SELECT id FROM memory_memory WHERE collection_id = {collection}
        ORDER BY sketch <~> (SELECT binary_quantize({vector})) LIMIT {size}))"""
