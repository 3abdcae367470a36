sinks:
  - call: ["*.chat.completions.create", "*.chat.completions.parse", "*.chat.completions.stream", "*.chat.completions.runTools",
           "*.completions.with_raw_response.*", "*.completions.with_streaming_response.*", "openai.ChatCompletion.*create"]
    provider: openai
    is_request: true
    tools: [tools, functions]
    tool: [response_format, response_model]  # Instructor adds `response_model` and `context` to this method
    slots: context
    messages: messages
    model: model
    settings: reasoning_effort
    # OpenRouter routes by `session_id`, and vLLM keeps a cache for each salt.
    cache_key: [prompt_cache_key, user, extra_body.prompt_cache_key, extra_body.session_id, extra_body.cache_salt]
    unless: {prompt_cache_key: [user]}
  - call: ["*.responses.create", "*.responses.parse", "*.responses.stream", "*.responses.compact",
           "*.responses.with_raw_response.*", "*.responses.with_streaming_response.*", "*.response.create"]
    requires: [input, instructions]
    provider: openai
    is_request: true
    system: instructions
    tools: tools
    tool: [text.format, text_format]
    messages: input
    model: model
    settings: reasoning.effort
    cache_key: [prompt_cache_key, extra_body.prompt_cache_key]

replies: ["*.completions.create", "*.completions.parse", "*.responses.create", "*.responses.parse"]
