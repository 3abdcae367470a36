language: typescript
sinks:
  - call: ["@openai/agents*.Agent", "@openai/agents*.Agent.create", "@openai/agents*.RealtimeAgent"]
    provider: openai
    system: [instructions, prompt.variables]
    tools: [tools, mcpServers, handoffs]
    tool: handoffDescription

hooks:
  - {event: callModelInputFilter, system: instructions}
