language: python
sinks:
  - call: "strands*.Agent"
    system: [system_prompt, 3]
    tools: [tools, 2]
  - call: "strands*.SlidingWindowConversationManager"
    advice: {rule: history-rewrite, message: "past its window size, the start of the history moves on each turn"}
