language: python
sinks:
  - call: "pydantic_ai*.Agent"
    system: [instructions, system_prompt]
    tools: [tools, toolsets]
    tool: output_type
    messages: history_processors
    cache_key: model_settings.openai_prompt_cache_key
  - {call: "pydantic_ai*.Capability", system: instructions, tools: [tools, toolsets]}
  - {call: "pydantic_ai*.ProcessHistory", messages: [processor, 0]}
  - decorator: "*.instructions"
    unless: {on_change=append: ["*"]}
  - decorator: "*.system_prompt"
    unless: {on_change=append: ["*"]}
    per_session: true
  - call: ["*agent.run", "*agent.run_sync", "*agent.run_stream", "*agent.run_stream_sync", "*agent.run_stream_events",
           "*agent.iter", "*agent.override", "*Agent.run", "*Agent.run_sync", "*Agent.run_stream", "*Agent.iter"]
    requires: [instructions, toolsets, message_history, model_settings]
    system: instructions
    tools: toolsets
    messages: message_history
    cache_key: model_settings.openai_prompt_cache_key
