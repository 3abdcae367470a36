# autogen-agentchat and ag2
language: python
sinks:
  - call: "autogen_agentchat*.AssistantAgent"
    system: system_message
    tools: [tools, handoffs]
  - call: ["autogen.AssistantAgent", "autogen.*.AssistantAgent", "autogen*.ConversableAgent"]
    system: [system_message, 1]
  - call: ["ag2*.Agent", "autogen*.Agent"]
    system: [prompt, 1]
    tools: tools
  - {decorator: "*agent.prompt"}
  - {call: "autogen*.UpdateSystemMessage", system: [content_updater, 0]}
  - call: "autogen*.BufferedChatCompletionContext"
    advice: {rule: history-rewrite, message: "past its buffer size, the start of the history moves on each turn"}
