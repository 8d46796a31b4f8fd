"""An OpenAI-compatible endpoint that adds memory to any client."""
