language: python
sinks:
  - {call: "llama_index*.from_tools_or_functions", system: system_prompt, tools: [tools_or_functions, 0]}
  - call: ["llama_index*Agent", "*.as_chat_engine"]
    system: system_prompt
    tools: tools
    options:
      - {argument: tool_retriever, rule: dynamic-tools, severity: warning, message: "a tool retriever picks the tools anew for each turn"}
