language: python
sinks:
  - call: ["claude_*_sdk*.ClaudeAgentOptions", "claude_*_sdk*.ClaudeCodeOptions"]
    system: [system_prompt, append_system_prompt]
    tools: tools
    per_session: true
  - call: "claude_*_sdk*.AgentDefinition"
    system: prompt
    tool: description
    per_session: true
  - call: "claude_*_sdk*.create_sdk_mcp_server"
    tools: tools
