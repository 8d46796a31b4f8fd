"""The REST API for memory. Views check shapes and translate."""
