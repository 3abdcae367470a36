language: python
sinks:
  - call: ["*.models.generate_content", "*.models.generate_content_stream"]
    provider: gemini
    is_request: true
    system: config.system_instruction
    tools: config.tools
    messages: contents
    model: model
  - call: ["*.chats.create", "*.caches.create", "*.send_message", "*.send_message_stream"]
    requires: [config]
    provider: gemini
    system: config.system_instruction
    tools: config.tools
    messages: history
  - {call: ["*.chats.create", "*.start_chat"], requires: [history], provider: gemini, messages: history}
  - call: "*.interactions.create"
    requires: [input, system_instruction]
    provider: gemini
    is_request: true
    system: system_instruction
    tools: tools
    messages: input
    model: model

replies: ["*.generate_content", "*.generate_content_stream"]
