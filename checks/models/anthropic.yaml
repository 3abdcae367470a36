sinks:
  - call: ["*.messages.create", "*.messages.stream", "*.messages.parse", "*.messages.tool_runner", "*.messages.toolRunner",
           "*.messages.acreate", "*.messages.thread", "*.messages.with_raw_response.*", "*.messages.with_streaming_response.*"]
    requires: [messages, system]
    provider: anthropic
    is_request: true
    system: system
    tools: [tools, mcp_servers]
    tool: [output_format, output_config.format]
    messages: messages
    model: model
    settings: [output_config.effort, thinking.type, thinking.budget_tokens]
  - call: "*.messages.batches.create"
    within: requests.*.params
    provider: anthropic
    is_request: true
    system: system
    tools: tools
    messages: messages
    model: model
  - call: "*.messages.count_tokens"  # it takes a request's arguments, and sends no prompt
  - decorator: ["*.beta_tool", "*.beta_async_tool"]
    tool: [name, description, input_schema]

replies: ["*.messages.create", "*.messages.stream", "*.messages.parse"]
