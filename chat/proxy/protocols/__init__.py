"""Each protocol's requests, replies and errors, translated to and from chat completions."""
