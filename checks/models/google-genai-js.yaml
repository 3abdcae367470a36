language: typescript
sinks:
  - call: ["*.models.generateContent", "*.models.generateContentStream"]
    is_request: true
    system: config.systemInstruction
    tools: config.tools
    messages: contents
    model: model

sanitizers:
  - call: ["*.generateContent", "*.generateContentStream"]
