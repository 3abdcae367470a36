language: python
sinks:
  - call: ["agno*.Agent", "agno*.Team"]
    system: [system_message, description, role, instructions, expected_output, additional_context]
    tools: tools
    unless: {system_message: [description, role, instructions, expected_output, additional_context]}
    filled_by:
      calls: [Agent, Team, run, arun, print_response, aprint_response]
      arguments: [session_state, dependencies, metadata]
      store: session_state
    options:
      - &clock
        argument: add_datetime_to_context
        rule: volatile-time
        severity: error
        format: datetime_format
        default_format: "%c"
        unless: [system_message]
        message: this option puts the clock in the system text
      - {<<: *clock, argument: add_datetime_to_instructions}
      - &state {argument: add_session_state_to_context, rule: volatile-state, message: "this option puts changing data in the system text"}
      - {<<: *state, argument: add_memories_to_context}
      - {<<: *state, argument: add_session_summary_to_context}
      - {<<: *state, argument: add_location_to_context}
      - {argument: add_history_to_context, rule: history-rewrite, message: "only the last few runs are replayed, so the start of the history moves"}
