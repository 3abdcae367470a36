language: python
sinks:
  - call: "crewai*.Agent"
    system: [role, goal, backstory, system_template, config.role, config.goal, config.backstory]
    tools: tools
    config_file: {argument: config, attribute: agents_config, default: config/agents.yaml}
    filled_by: {calls: [kickoff, kickoff_async, akickoff], arguments: [inputs], position: 0}
    options:
      - argument: inject_date
        rule: volatile-time
        severity: error
        format: date_format
        default_format: "%Y-%m-%d"
        message: this option puts the clock in the system text
