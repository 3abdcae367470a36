language: python
sinks:
  - {call: ["dspy*.Signature", "dspy*.make_signature"], system: [instructions, 1]}
  - {call: ["dspy.InputField", "dspy.OutputField"], system: desc}
  - {call: "dspy*.ReAct", tools: [tools, 1]}
