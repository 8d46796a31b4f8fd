"""The MCP server: over HTTP at /mcp, and over standard input with the `mcp` command."""
