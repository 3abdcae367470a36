language: typescript
sinks:
  - call: ["*.ConverseCommand", "*.ConverseStreamCommand"]
    provider: bedrock
    is_request: true
    system: system
    tools: toolConfig.tools
    messages: messages
    model: modelId
  - call: ["*.InvokeModelCommand", "*.InvokeModelWithResponseStreamCommand"]
    within: body
    provider: bedrock
    is_request: true
    system: system
    tools: tools
    messages: messages
