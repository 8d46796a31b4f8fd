"""Memory for clients of OpenAI's and Anthropic's APIs. `exchange` is the core, and `protocols` only translate."""
