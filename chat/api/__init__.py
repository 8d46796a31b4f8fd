"""The REST API for chat, context and tools."""
