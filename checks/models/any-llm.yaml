language: python
sinks:
  - call: ["any_llm.completion", "any_llm.acompletion"]
    is_request: true
    tools: tools
    messages: [messages, 1]
    model: [model, 0]
  - call: ["any_llm.responses", "any_llm.aresponses"]
    is_request: true
    system: instructions
    tools: tools
    messages: [input_data, 1]
    model: [model, 0]

replies: ["any_llm.completion", "any_llm.acompletion", "any_llm.responses", "any_llm.aresponses"]
