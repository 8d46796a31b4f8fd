"""What keeps a running process safe: turns at writing, outages, the cache, the token cap and database checks."""
