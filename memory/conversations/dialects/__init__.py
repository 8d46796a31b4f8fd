"""Messages as frameworks and other protocols write them, put into the shape of OpenAI's chat completions."""
