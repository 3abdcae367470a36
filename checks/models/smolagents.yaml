language: python
sinks:
  - call: ["smolagents*.CodeAgent", "smolagents*.ToolCallingAgent"]
    system: [instructions, prompt_templates.system_prompt]
    tools: [tools, 0, managed_agents]
