language: python
sinks:
  - call: ["litellm.completion", "litellm.acompletion", "litellm.completion_with_retries", "*router.completion",
           "*router.acompletion", "*Router.completion", "*Router.acompletion", "litellm.Router.completion",
           "litellm.Router.acompletion"]
    is_request: true
    tools: [tools, functions]
    messages: [messages, 1]
    model: [model, 0]
    cache_key: prompt_cache_key
  - call: ["litellm.responses", "litellm.aresponses", "litellm.Router.responses", "litellm.Router.aresponses"]
    is_request: true
    system: instructions
    tools: tools
    messages: [input, 0]
    model: [model, 1]
    cache_key: prompt_cache_key

replies: ["litellm.completion", "litellm.acompletion", "litellm.responses", "litellm.aresponses"]
