language: typescript
sinks:
  - {call: "*erver.tool", tool: [0, 1]}
  - {call: "*erver.registerTool", options_at: 1, tool: [0, description, inputSchema]}
  - {call: ["@modelcontextprotocol/*.McpServer", "@modelcontextprotocol/*.Server"], options_at: 1, system: instructions}
