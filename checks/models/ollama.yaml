language: python
sinks:
  - call: ["ollama.chat", "ollama.*Client.chat"]
    is_request: true
    tools: tools
    messages: [messages, 1]
    model: [model, 0]
  - call: ["ollama.generate", "ollama.*Client.generate"]
    is_request: true
    system: [system, template]
    messages: [prompt, 1]
    model: [model, 0]

replies: ["ollama.chat", "ollama.generate", "ollama.*.chat", "ollama.*.generate"]
