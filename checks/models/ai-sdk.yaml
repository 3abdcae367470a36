# Vercel's AI SDK
language: typescript
sinks:
  - call: ["*.generateText", "*.streamText", "*.generateObject", "*.streamObject", "*.streamUI"]
    requires: [system, instructions, prompt, messages]
    is_request: true
    system: [instructions, system]
    tools: [tools, activeTools, experimental_activeTools]
    messages: messages
    question: prompt
    model: model
    cache_key: providerOptions.openai.promptCacheKey
  - call: ["*.ToolLoopAgent", "*.Experimental_Agent"]
    system: [instructions, system]
    tools: [tools, activeTools]
    cache_key: providerOptions.openai.promptCacheKey
  - call: ["*.tool", "*.dynamicTool", "*.createTool", "*.betaTool", "*.betaZodTool", "*.betaStandardSchemaTool",
           "*.registerTool", "*.DynamicTool", "*.DynamicStructuredTool"]
    requires: [description]
    tool: [name, id, description, inputSchema, parameters, schema, args]
  - call: "ai.pruneMessages"
    options:
      - {argument: toolCalls, matches: before-last-\d, rule: history-rewrite, severity: warning,
         message: "tool calls are dropped from all but the last few messages, so the old messages change on each turn"}

hooks:
  - {event: [prepareStep, prepareCall], system: [instructions, system], tools: [tools, activeTools],
     messages: messages, model: model}

replies: ["*.generateText", "*.streamText", "*.generateObject", "*.streamObject"]

sources:
  - {kind: random, call: ["ai.generateId", "@ai-sdk/provider-utils.generateId"]}
  - {kind: order, about: an MCP server lists its tools in no promised order, is_mcp_listing: true,
     call: "*reateMCPClient().tools"}

behaviours:
  same: ["ai.convertToModelMessages", "ai.convertToCoreMessages", "ai.jsonSchema"]
