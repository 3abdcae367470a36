language: typescript
sinks:
  - call: ["*.models.generateContent", "*.models.generateContentStream"]
    is_request: true
    system: config.systemInstruction
    tools: config.tools
    messages: contents
    model: model

  - {call: "*.chats.create", system: config.systemInstruction, tools: config.tools}
  - {call: ["*.getGenerativeModel", "*.startChat"], system: systemInstruction, tools: tools}
replies: ["*.generateContent", "*.generateContentStream"]
