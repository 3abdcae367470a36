# Programs that run an agent and let plugins change its prompt
language: typescript
hooks:
  # opencode
  - {event: experimental.chat.system.transform, answers_by: changing, parameter: output, system: system}
  # pi and OpenClaw
  - {event: [before_agent_start, before_prompt_build], system: [systemPrompt, prependSystemContext, appendSystemContext]}

sinks:
  # The builder of n8n's agents
  - {call: "*.instructions", system: 0}
