sources:
  - kind: order
    about: an MCP server lists its tools in no promised order
    is_mcp_listing: true
    call: ["*.load_mcp_tools", "*.loadMcpTools", "*MultiServerMCPClient().get_tools", "*.mcp_server_tools"]
  - kind: order
    about: an MCP server lists its tools in no promised order
    is_mcp_listing: true
    call: ["*.list_tools", "*.listTools", "*.list_tools_sync"]
    unless_owner: (?!\w*mcp)(\w+_)?(registry|executor|catalog(ue)?|store|manager|service|(tool)?box|toolkit|tools)|self|this|\?
  - kind: order
    about: an MCP server lists its tools in no promised order
    is_mcp_listing: true
    command: tools/list$
    anywhere: true
    call: ["*.request", "*._request", "*.send_request", "*._send_request", "*.rpc", "*._rpc"]

sinks:
  - decorator: ["*.tool", "*.tool_plain", "*.function_tool"]
    tool: [name, description, description_override, input_schema, inputSchema, args_schema, parameters, 0, 1, 2]
    options:
      - {argument: is_enabled, if_callable: true, rule: dynamic-tools, severity: warning,
         message: "a callable `is_enabled` adds and removes this tool between turns"}
  - decorator: "*.list_tools"
    returns: tools
  - call: ["*.Tool", "*.StructuredTool", "*.FunctionTool", "*.ToolDefinition", "*.FunctionDeclaration", "*.ToolParam",
           "*Tool.from_function", "*Tool.from_defaults", "*.add_tool", "*.as_tool", "*.tool"]
    requires: [description, tool_description]
    tool: [name, description, tool_name, tool_description, inputSchema, input_schema, parameters, params_json_schema,
           parameters_json_schema, args_schema, fn_schema]
  - {call: "*.ListToolsResult", tools: tools}
  - call: ["*.FastMCP", "*.MCPServer", "mcp.*.Server"]
    system: instructions
