"""Agent hosts and the MCP server."""
