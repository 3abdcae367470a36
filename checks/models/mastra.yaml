language: typescript
sinks:
  - call: "@mastra/*.Agent"
    system: instructions
    tools: tools
  - call: ["*gent.generate", "*gent.stream", "@mastra/*.generate", "@mastra/*.stream"]
    options_at: 1
    requires: [instructions, system, toolsets, clientTools, activeTools]
    system: [instructions, system]
    tools: [toolsets, clientTools, activeTools]
  - {call: ["*essageList.addSystem", "*essages.addSystem"], system: 0}
  - call: "@mastra/*.Memory"
    options:
      - {argument: options.lastMessages, rule: history-rewrite,
         message: "`lastMessages` keeps a fixed count of messages, so the start of the history moves"}
      - {argument: options.workingMemory.enabled, unless: [options.workingMemory.useStateSignals], rule: volatile-state,
         message: "working memory is folded into the system message"}
