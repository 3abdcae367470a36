language: typescript
sinks:
  - call: ["*.ConverseCommand", "*.ConverseStreamCommand"]
    provider: bedrock
    is_request: true
    system: system
    tools: toolConfig.tools
    messages: messages
    model: modelId
