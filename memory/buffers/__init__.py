"""Short-term memory: which of a session's messages a prompt shows."""
