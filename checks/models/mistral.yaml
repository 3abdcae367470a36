language: python
sinks:
  - call: ["*.chat.complete", "*.chat.complete_async", "*.chat.stream", "*.chat.stream_async", "*.chat.parse",
           "*.chat.parse_async", "*.chat.parse_stream", "*.chat.parse_stream_async"]
    requires: [messages]
    is_request: true
    tools: tools
    messages: messages
    model: model
    cache_key: prompt_cache_key
  - call: ["*.conversations.start", "*.conversations.start_async", "*.conversations.start_stream"]
    requires: [instructions, tools]
    system: instructions
    tools: tools

replies: ["*.chat.complete", "*.chat.complete_async"]
