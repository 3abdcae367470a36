language: typescript
sinks:
  - call: ["@openai/agents*.Agent", "@openai/agents*.Agent.create", "@openai/agents*.RealtimeAgent"]
    provider: openai
    system: [instructions, prompt.variables]
    tools: [tools, mcpServers, handoffs]
    tool: handoffDescription
  - {call: ["@openai/agents*.run", "@openai/agents*.Runner.run"], provider: openai, messages: 1, options_at: 2}

hooks:
  - {event: callModelInputFilter, system: instructions}
