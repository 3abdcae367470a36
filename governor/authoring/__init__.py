"""`governor check PATH`: what a plugin, marketplace, skill or MCP server costs the people who install it."""
