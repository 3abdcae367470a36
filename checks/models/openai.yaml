sinks:
  - call: ["*.chat.completions.create", "*.chat.completions.parse", "*.chat.completions.stream", "*.chat.completions.runTools",
           "*.completions.with_raw_response.*", "*.completions.with_streaming_response.*", "openai.ChatCompletion.*create"]
    provider: openai
    is_request: true
    tools: [tools, functions]
    tool: response_format
    messages: messages
    model: model
    cache_key: [prompt_cache_key, extra_body.prompt_cache_key]
  - call: ["*.responses.create", "*.responses.parse", "*.responses.stream", "*.responses.compact",
           "*.responses.with_raw_response.*"]
    requires: [input, instructions]
    provider: openai
    is_request: true
    system: instructions
    tools: tools
    tool: text.format
    messages: input
    model: model
    cache_key: [prompt_cache_key, extra_body.prompt_cache_key]

sanitizers:
  - call: ["*.completions.create", "*.completions.parse", "*.responses.create", "*.responses.parse"]
