language: python
sinks:
  - call: ["instructor.*.create", "instructor.*.create_partial", "instructor.*.create_iterable",
           "instructor.*.create_with_completion"]
    is_request: true
    system: system
    tool: [response_model, 0]
    messages: [messages, 1]
    slots: context
    model: model
