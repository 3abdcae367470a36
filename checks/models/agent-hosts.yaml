# Programs that run an agent and let plugins change its prompt
language: typescript
sources:
  # What a host counts or numbers for each turn
  - kind: state
    name: |
      (message|msg)_s?id(_full)? | (total_)?tokens_(used|remaining) | (used|remaining)_tokens | turn_(count|number|index)
      | (context_)?usage\.(percent|tokens) | (context_)?usage_percent
  - {kind: state, about: the context's use is read here, call: "*.getContextUsage"}
hooks:
  # opencode
  - {event: experimental.chat.system.transform, answers_by: changing, parameter: output, system: system}
  - {event: experimental.chat.messages.transform, answers_by: changing, messages: messages}
  - {event: tool.definition, answers_by: changing, tool: [description, parameters]}
  # pi and OpenClaw
  - {event: context, messages: messages}
  - {event: [before_agent_start, before_prompt_build], system: [systemPrompt, prependSystemContext, appendSystemContext]}

sinks:
  # pi
  - {call: "*.setActiveTools", tools: 0, amends: true}
  # opencode's client
  - {call: ["*.session.prompt", "*.session.promptAsync"], system: [system, body.system]}
  # The builder of n8n's agents
  - {call: "*.instructions", system: 0}
