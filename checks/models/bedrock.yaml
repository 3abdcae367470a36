language: python
sinks:
  - call: ["*.converse", "*.converse_stream"]
    requires: [messages, system]
    provider: bedrock
    is_request: true
    system: [system, promptVariables]
    tools: toolConfig.tools
    messages: messages
    model: modelId
  - call: ["*.invoke_model", "*.invoke_model_with_response_stream"]
    within: body
    requires: [messages, system]
    provider: bedrock
    is_request: true
    system: system
    tools: tools
    messages: messages

replies: ["*.converse", "*.converse_stream", "*.invoke_model"]
