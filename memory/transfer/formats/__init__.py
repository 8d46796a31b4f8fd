"""One reader for each format. Each turns a record of its own into messages, facts or skips."""
