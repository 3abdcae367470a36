language: typescript
sinks:
  - call: ["@anthropic-ai/claude-agent-sdk.query", "@anthropic-ai/claude-code.query"]
    system: [options.systemPrompt, options.appendSystemPrompt, options.customSystemPrompt]
    tools: options.mcpServers
    tool: options.agents
    boundary: SYSTEM_PROMPT_DYNAMIC_BOUNDARY
    per_session: true
  - {call: "@anthropic-ai/claude-agent-sdk.tool", tool: [0, 1, 2]}
