# langchain, @langchain/core, @langchain/langgraph and deepagents
language: typescript
sinks:
  - call: ["*.createAgent", "*.createDeepAgent"]
    system: [systemPrompt, system, instructions, subagents.*.systemPrompt]
    tools: tools
    tool: subagents.*.description
  - call: "*.createReactAgent"
    system: [prompt, stateModifier, messageModifier]
    tools: tools
  - {call: "*.dynamicSystemPromptMiddleware", system: 0}
  - {call: "*.bindTools", tools: 0}
  - {call: ["langchain*.tool", "@langchain/*.tool"], options_at: 1, tool: [name, description, schema]}
  - call: ["*.partial", "*.invoke", "*.stream", "*.formatMessages", "*.formatPromptValue"]
    is_template: true
  - call: "langchain*.llmToolSelectorMiddleware"
    advice: {rule: dynamic-tools, severity: warning, message: "this middleware picks the tools anew for each call"}
  - call: ["langchain*.contextEditingMiddleware", "langchain*.summarizationMiddleware", "*.trimMessages"]
    advice: {rule: history-rewrite, message: "this rewrites old messages whenever its limit is passed"}

hooks:
  - {event: wrapModelCall, answers_by: calling, system: [systemPrompt, systemMessage], tools: tools, messages: messages}

replies: ["*llm.invoke", "*model.invoke", "*Model.invoke", "*chain.invoke", "@langchain/*.invoke"]

sources:
  - {kind: order, about: an MCP server lists its tools in no promised order, is_mcp_listing: true,
     call: "*MultiServerMCPClient().getTools"}

behaviours:
  format_template: ["*PromptTemplate.fromTemplate", "*PromptTemplate.fromMessages"]
  bind_slots: "*.partial"
  fill: ["*.format", "*.formatMessages", "*.formatPromptValue"]
  same: "*.pipe"
