language: python
sinks:
  - call: ["agents.Agent", "agents.*.Agent", "*agent.clone", "agents.Agent.clone"]
    system: [instructions, prompt]
    tools: [tools, handoffs]
    tool: [handoff_description, output_type]
  - {call: "agents*.ModelInputData", system: instructions, messages: input}
  - call: "agents*.SessionSettings"
    options:
      - {argument: limit, rule: history-rewrite, message: "only the last few items are replayed, so the start of the history moves"}
  - call: "agents*.ModelSettings"
    cache_key: extra_args.prompt_cache_key
  - call: ["agents*.Runner.run", "agents*.Runner.run_sync", "agents*.Runner.run_streamed"]
    messages: [input, 1]
    advice:
      rule: volatile-random
      unless: [session, conversation_id, run_config, previous_response_id]
      message: with no session, conversation or group id, each run gets a random prompt cache key
