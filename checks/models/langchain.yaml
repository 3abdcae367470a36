# langchain, langchain-core, langgraph and deepagents
language: python
sinks:
  - call: ["langchain*.create_agent", "deepagents*.create_deep_agent"]
    system: [system_prompt, instructions, subagents.*.system_prompt]
    tools: [tools, 1]
    tool: subagents.*.description
  - call: "lang*.create_react_agent"
    system: [prompt, state_modifier]
    tools: [tools, 1]
  - call: ["*request.override", "*req.override"]
    amends: true
    system: [system_message, system_prompt]
    tools: tools
    messages: messages
    model: model
  - {decorator: "*.dynamic_prompt"}
  - {call: "*.bind_tools", tools: [tools, 0]}
  - {call: "*.with_structured_output", tool: [schema, 0]}
  - call: ["*.partial", "*.invoke", "*.ainvoke", "*.stream", "*.astream", "*.format_messages", "*.format_prompt"]
    is_template: true
  - call: "langchain*.LLMToolSelectorMiddleware"
    advice: {rule: dynamic-tools, severity: warning, message: "this middleware picks the tools anew for each call"}
  - call: ["langchain*.ContextEditingMiddleware", "langchain*.SummarizationMiddleware"]
    advice: {rule: history-rewrite, message: "this rewrites old messages whenever its limit is passed"}
  - call: "langchain*.trim_messages"
    advice: {rule: history-rewrite, message: "this rewrites old messages whenever its limit is passed"}
    options:
      - {argument: token_counter, matches: len$, rule: history-rewrite, severity: warning,
         message: "the history is cut to a fixed count, so the old messages change on each turn"}
  - call: ["langchain*.ConversationBufferWindowMemory", "langchain*.ConversationTokenBufferMemory"]
    advice: {rule: history-rewrite, message: "past its limit, the start of the history moves on each turn"}
  - call: "langchain*.ModelRouterMiddleware"
    advice: {rule: model-switch, message: "this middleware can change the model between turns"}

replies: ["*llm.invoke", "*llm.ainvoke", "*model.invoke", "*model.ainvoke", "*chain.invoke", "*chain.ainvoke",
           "langchain*.invoke", "langchain*.ainvoke"]

behaviours:
  format_template: ["*PromptTemplate.from_template", "*PromptTemplate.from_messages", "langchain*PromptTemplate",
                    "llama_index*.PromptTemplate"]
  wraps_template: ["langchain*.create_*_agent", "langchain*.AgentExecutor", "langchain*.LLMChain",
                   "langchain*.RunnableWithMessageHistory", "langchain*.create_stuff_documents_chain"]
  bind_slots: "*.partial"
  fill: ["*.format_messages", "*.format_prompt"]
