"""Background work: how it is queued, and how it shares the workers."""
