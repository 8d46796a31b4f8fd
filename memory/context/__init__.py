"""What is remembered, as text for a prompt."""

from memory.context.gather import Context, build_context, overview, profile_text

__all__ = ["Context", "build_context", "overview", "profile_text"]
