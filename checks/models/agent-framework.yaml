# Microsoft Agent Framework
language: python
sinks:
  - call: ["agent_framework*.Agent", "agent_framework*.ChatAgent"]
    system: [instructions, 1]
    tools: tools
