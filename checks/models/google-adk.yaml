language: python
sinks:
  - call: ["google.adk*.LlmAgent", "google.adk*.Agent"]
    system: [static_instruction, global_instruction, instruction]
    tools: tools
    unless: {static_instruction: [instruction]}  # it is then sent as user content
    filled_by: {calls: [create_session, run_async], arguments: [state, state_delta], store: state}
  - call: "google.adk*.GlobalInstructionPlugin"
    system: [global_instruction, 0]
