"""The tools that a model may call. The server fixes whose memory they reach."""
