# What names usually mean, in any language. Each is a verbose regular expression for a whole name in snake_case.
sources:
  - kind: identity
    name: |
      (current_|active_|end_|resolved_|authenticated_|caller_|requesting_)?(user|session|chat|tenant|customer|conversation|sender|visitor|peer)[_.](id|uuid)
      | (thread|channel|request|message)_id
      | (current_)?(user|customer|tenant|sender)[_.](name|email|nickname) | username | session_key
      | session_(file|path|dir|folder)
  - {kind: user, name: "(current_|request_|auth_)?(user|tenant|customer)|request\\.user"}
  - {kind: profile, name: "user_(role|tier|plan|permissions)|is_(admin|premium|authenticated)"}
  - kind: message
    name: |
      (user|current|last|latest|new|incoming|human)_(message|msg|input|query|question|text|prompt|request)
      | message | question | query | utterance | event\.prompt
  - {kind: state, name: "(current_|open_|pending_)?(todos|todo_list|todo_items)|agent_scratchpad|(retrieved|relevant|recalled)_memories"}
  - kind: state
    name: |
      (?!(max|min|default|keep|target|summary|compacted|dropped)_)(\w+_)?(message|turn|iteration)_count
      | num_(messages|turns) | current_(turn|iteration) | (turn|iteration)_(number|index)
      | (remaining|used)_(tokens|steps|turns|iterations) | (tokens|steps|turns|iterations)_(remaining|left|used)
  # What is going on now, and what a client shows its user now
  - kind: state
    name: |
      recent_(messages|history|turns|conversations?|context|events|activity|actions|errors)
      | (running|active|pending|background)_(tasks|jobs|processes|subagents)
      | current_(page|document|url|view|screen|selection|tab) | selected_(text|file|code) | page_(context|content)
  - kind: state
    about: the newest entries are read here
    anywhere: true
    call: ["*.get_recent_*", "*.getRecent*"]
  - kind: state
    about: memories are retrieved for this turn here
    anywhere: true
    call: ["*.search_memory", "*.search_memories", "*.searchMemory", "*.searchMemories", "*.retrieve_memories",
           "*.retrieveMemories", "*.get_relevant_memories", "*.getRelevantMemories", "*memory.search",
           "*memories.search", "*memory.recall", "*memory.retrieve", "*memory.query", "*memory_store.search"]
  - kind: state
    about: the to-do list is read here
    anywhere: true
    call: ["*todo.render", "*todos.render", "*todo_list.render", "*todoList.render", "*todo_manager.render",
           "*todoManager.render", "*.render_todos", "*.renderTodos"]
  - kind: state
    about: documents are retrieved for this turn here
    call: ["*.similarity_search", "*.asimilarity_search", "*.similaritySearch", "*.get_relevant_documents",
           "*retriever.invoke", "*retriever.ainvoke", "*retriever.retrieve", "mem0.*.search"]

messages:
  - {role: system, call: ["*.SystemMessage", "*.SystemContent", "*.SystemPromptPart", "*.SystemChatMessage",
                          "*.DeveloperMessage", "*.ChatCompletionSystemMessageParam", "*.ChatMessage.from_system",
                          "*.SystemMessagePromptTemplate.from_template", "*.SystemMessagePromptTemplate.fromTemplate",
                          "*Message.system", "*Message.system_message"], content: [content, template, 0]}
  - {role: user, call: ["*.HumanMessage", "*.UserMessage", "*.HumanMessagePromptTemplate.from_template",
                        "*.ChatMessage.from_user", "*Message.user", "*Message.user_message"]}
  - {role: assistant, call: ["*.AIMessage", "*.AssistantMessage"]}
  - {role: tool, call: ["*.ToolMessage"]}
  - {call: ["*Message", "*.Msg"], content: [content, 1]}

vocabulary:
  # Arguments, attributes and keys that hold system text.
  system_text: |
    (\w+_)?sys(tem)?_(prompt|instructions?)(_(text|str|content|template|prefix|suffix|extra|additions?))?
    | (\w+_)?system_message_(template|prefix|suffix) | system_template | developer_instructions
  # The same, on a call or class that `agent` matches.
  agent_text: instructions?|system|(\w+_)?system_message|sys(tem)?_msg|backstory|preamble
  agent: \w*(agent|assistant|chatbot)(_config|_options|_definition|_spec)?
  # Options of a command that starts an agent.
  system_option: (append_)?system_(prompt|instructions?)
  # Variables, and arguments of a request, that hold the system message.
  system_message: sys(tem)?(_message|_msg)?
  # Calls that give a message again, or change it, with some fields replaced.
  copies: dict|(deep|model_)?copy|_?replace|update|assign
  # Tests that let an edit be made a single time.
  once: starts_?with|ends_?with|includes|(\w+_)?(first|initial|new)_(turn|run|call|request|session)|\w*(already|injected|once)\w*
  # Functions whose result is system text, and methods that take it.
  builds_system: |
    (?!(set|update|add|append|print|log|show|display|save|write|count|test|handle|on|is|has|should|validate|strip|remove)_)
    (?!(scan|detect|check|audit|analy[sz]e)_)
    (?!\w+_(event|length|tokens|path|hash)$)
    (?!\w+_(report|tokens?|size|length|hash|path|usage|stats|preview|version|key|id|name)$)
    (\w+_)?system_(prompt|instructions?)(_\w+)? | (async_|a)?get_instructions | (\w+_)?agent_instructions
    | (get|build|create|compile|make|render|construct|generate)_system_(message|content|text)
  # Functions that a host calls for the tool list.
  builds_tools: (a|async_)?(get|build)_(all_)?(tools|tools?_(definitions|schemas?|specs))
  # Those among them whose result can only be meant for a model.
  describes_tools: \w+_(definitions|schemas?|specs)
  # Classes and functions that make a tool that can be called, or add one to an agent's.
  makes_tool: |
    (?!(get|call|run|execute|invoke|is|has|should|find|remove|unregister|filter|check|validate|log|print|show|format)_)
    (\w+_)?tool(_(wrapper|adapter|proxy|def|definition|schema|spec|function|class|instance|(from|to)_\w+))? | from_mcp_\w+
  tool_base: (\w+_)?(tool(_(base|abc|interface|definition))?_?\d?|signature)
  # Variables that hold the text of the system message.
  system_content: (\w+_)?system_(message|msg|prompt)_(str|string|text|content)
  # Lists of messages that have just come in.
  incoming: (input|incoming|pending|queued)_\w+
  # Classes that put the system text together, and their methods that give it.
  system_builder: (\w+_)?system_prompt(_(builder|generator|composer|assembler|factory))?
  gives_text: build|render|generate(_prompt)?|compose|assemble
  # What a system message is made from when it is the opening one.
  system_source: (\w+_)?sys(tem)?_(prompt|instructions?|template)(_\w+)?|build_instructions?
  # Functions that take a role and then the text.
  adds_message: (add|append|push|create|make|new|build)(_\w+)?_(message|msg|turn) | message | msg
  adds_notice: (add|append)_system(_message)?
  takes_system: (?!add_system$)(set|update|add|append|with|extend)_(system(_prompt|_message|_instructions?)?|instructions)
  # Functions in which a lone system message is the opening one, not an appended notice.
  opens_conversation: |
    (?!_?(show|display|print|post)_)
    (?!\w*_(note|notice|event|reminder|notification)s?$)\w*(prompt|system|instruction|preamble|persona)\w*
  # Functions and variables that make or hold a part of a prompt.
  section: \w*(prompt|system|instruction|preamble|persona|section|guid(e|ance)|rules|description)\w*
  schema: (\w+_)?schema|parameters
  # Arguments of unknown origin that a helper may complete in place.
  may_be_schema: (\w+_)?(schema|parameters|params)
  # Keys of a sort that leave ties.
  shared_by_many: len|priority|category|group|kind|type|is_(dir|file)
  retries: (\w+_)?(attempts?|retry|retries|tries)(_\w+)?
  # Bounds of a loop that goes over several things, each with a conversation of its own.
  counts_things: (?!\w*(turn|step|iter|round|loop|cycle|call|max))((n|num|number_of)_\w+|\w+_count)
  # Owners whose `user` is an account on a machine, and not the person who is served.
  machine: (\w+_)?(container|docker|host|machine|os|sys|system|platform|env|environ|environment|db|database|url|proxy)(_\w+)?
  # Owners whose `user` is surely the person who is served. Elsewhere it is as often a login or a line of a dialogue.
  serves: |
    self|this|g|locals|scope
    | (?!(pull|merge)_)(\w+_)?(request|req|ctx|context|deps|session|state|auth|event|message|update|interaction)
  # Owners whose members describe fields, and hold no values.
  declares: properties|shape|model_fields|(\w+_)?schema
  key: (\w+_)?(id|uuid|key)
  # Lists that refer to stored things, and define none.
  keys: (\w+_)?(ids|uuids)
  # Fields that a record is given when it is made, so that a default for one is seldom used.
  stamp: (\w+_)?(id|uuid)|name|timestamp|ts|\w+_at|created|updated
  # Fields that tell the time, where a stamp only says when a record was made.
  present: now|current_(date_?)?time(stamp)?(_\w+)?|local_time
  # Variables that nearly always have a value, so that a made-up one is for broken input.
  usually_given: name|(tool_)?(call|use)_id
  # Methods that unrelated classes share, so that one class's result says little of the others'.
  dispatches: (a|async_)?(execute|run|invoke|call|handle)
  # Ids that say where a message is, and not who sent it.
  place: \w*(session|conversation|chat|thread|channel)_(id|uuid|key|file|path|dir|folder)
  session: \w*(session|conversation|chat)_(id|uuid|key)
  # The id of the message that is being answered.
  of_turn: message_id
  # Calls that are given a request's parts only to keep a record of them.
  records: (\w+_)?(a?log|logger|debug|trace|tracing|telemetry|span|observation|emit|track)(_\w+)? | \w+_(event|overview)
  observes: (\w+_)?(telemetry|tracing|tracer|otel|instrumentation|observability|logger|logging|analytics_(plugin|logger))
  # Calls that report or check what they are given, and leave it as it is.
  reports: (\w+_)?(p?print|echo|console|info|warn(ing)?|error|exception|assert|validate|check|publish|notify)(_\w+)?
  # Calls, variables and options that put messages in front of people.
  shows: (\w+_)?(display(ed)?|ui|tui|widget|emit|broadcast|toast|style|colou?r|markup)(_\w+)?
  # Calls that answer a web client.
  answers_client: (\w+_)?json_?response|jsonify|json
  loads: (re)?load(_\w+)?
  stores: set|put|(save|store)(_\w+)?
  message_part: (\w+_)?(block|part|item|content|message|msg)
  # What sort of chat a message is in, which stays the same for its conversation.
  sort_of_chat: is_(group|guild|direct|dm|private|thread)(_\w+)? | channel | platform | (channel|chat)_(type|name)
  summarises: \w*summar\w*
  # Functions, classes and files that replace a history which has grown too long. A `compact_prompt` is only short.
  compacts: |
    \w*(compact(ion|or)|compress(ion|or)|summari[sz](ation|er)|condenser|hand_?off)\w* | (\w+_)?(auto_?)?compact
    | (\w+_)?compact(ed)?_(boundary|marker|notice)(_\w+)?
    | (\w+_)?(compact|compress|summari[sz]e|condense)(_\w+)?_(history|messages|context|conversation|session|if)(_\w+)?
  # Files and folders that try the product out, with made-up names and scratch folders.
  harness: (\w+_)?(smoke|evals?|bench|benchmarks?)
  # Functions that build a request for people to read, or for a file.
  rehearses: |
    (\w+_)?(preview|dry_run|dump|export|debug|show|print|display|dataset|fixtures?)(_\w+)?
    | (\w+_)?(simulate|estimate)_(\w+_)?(trace|request|prompt|context|tokens)
  # A count that these write says how much was dropped, and stands until more is.
  trims: (\w+_)?(trim|truncate|prune|fold|folded)(_\w+)?
  # Functions that cut a history once: to start an agent on it, after a failure, because the user asks, or for a side call.
  branches_off: |
    (\w+_)?(child|fork|forked|parent|recovery)(_\w+)? | (re)?connect | (resume|restore|seed)(_\w+)?
    | (\w+_)?(title|classify|suggest)(_\w+)? | (cmd|command|manual|force)_\w*compact\w* | compact_(now|command)
    | (\w+_)?((iteration|turn|step)s?_(limit|exceeded|exhausted)|max_(iteration|turn|step)s|force_(final|finish))(_\w+)?
  # What a user types to have that done.
  command: /(compact|compress|trim|truncate|prune|summar|clear|reset|new|load|resume|undo)\w*
  puts_summary: (apply|replace|set|insert|inject)_(\w+_)?summary
  compacted: \w*(compacted|summari[sz]ed)\w*
  history: |
    (?!_*system_(messages|msgs)$)(\w+_)?(messages|msgs|history|histories|conversations?|turns|transcript)(_list|_pairs|_for_\w+)? | contents | chat_log
  # Keys and fields whose value a model reads.
  message_body: content|text|output|parts|reasoning(_content)?|thinking(_blocks)?|images|image_url
  message_table: (\w+_)?(messages?|history|turns?)
  # Calls that give the newest messages of a chat service's channel.
  chat_log: (\w+_)?(channel|thread)_(history|messages_fetch)
  # The key or the class with which a hook gives its framework the messages for one request.
  model_input: llm_input_messages|model_input_data
  # What a graph's node returns to have a message dropped from the stored history.
  removes_message: remove_message
  builds: (build|create|make|construct|initial|new)_\w+
  # Calls and classes that are given the opening messages of an agent's loop.
  runs_agent: (\w+_)?(a?run|runner|loop|agent|execute|spawn|session|conversation)(_\w+)?
  # Calls that send a request.
  sends: |
    (a|async_)?(chat|complete|completion|invoke|generate|stream|predict)(_\w+)? | \w+_(chat|completion|llm|model)(_\w+)?
  takes_turn: \w*(chat|complet|invoke|generate|stream|llm|model|step|turn|run|repl|respon|ask|request|call|send|think|prompt)\w*
  # Those among them that surely give a model's answer.
  replies: |
    (a|async_)?(chat|complete|completion|chat_completions?|predict|call_(llm|model)|(llm|model)_(call|response))
    (_(async|stream|with_\w+))?
  sender: (\w+_)?(llm|model|provider|graph)
  # What holds a `message` that is not the user's.
  reply: (\w+_)?(choices?|response|result|completion|chunk|delta|error|err|exc|exception|e)
  # Mappings that hold a history in order to show, to save or to hash it.
  snapshot: |
    (\w+_)?(state|snapshot|status|export|save|persist|dump|serialize|to_dict|to_json|record|row|info|summary)(_\w+)?
    | (\w+_)?(hash|digest|fingerprint|cache_key)
  # Functions whose mappings are all for saving.
  saves: (\w+_)?(snapshot|checkpoint|persist|save)(_\w+)?
  # Conditions under which history is cut once, because it no longer fits.
  overflow: |
    \w*(token|budget|overflow|exceed|too_long|too_large|context_(length|win|limit|size)|should_|needs?_)\w*
    | sum | reduce
  selects: \w*(select|filter|retriev|search|relevant|allowed|permitted|_for|for_|pick|choose|route|tools)\w*
  # Calls that pick what suits a query, and those among them that search an agent's memory.
  retrieves: |
    (?!_?(refresh|update|save|store|add|write)_)
    (\w+_|a)?(search|retriev|recall|relevan|similar|select|matching|(re)?rank|memor)\w*|a?query|top(_\w+)?
  pattern: re|regex|\w*(pattern|regexp?|_re|_rx)|compile
  # Calls that take a model and an input, and have no prompt cache.
  embeds: (\w+_)?a?(embed|embeddings?|moderations?|rerank)(_\w+)?
  # The settings of Gemini's Live API, which has none either.
  uncached: live_connect_config
  counts_tokens: \w*(count|estimate|num)\w*_tokens\w*|\w*token_count\w*
  # Counts that grow when data is loaded, edited or cut, and not with the turns.
  measures_data: |
    (\w+_)?((file|line|byte|char|row|document|page)(s|_count)|size|version|revision)
    | (\w+_)?(dropped|trimmed|omitted|compactions?)(_\w+)?
  remembers: \w*(memor|recall)\w*
  # Classes that keep a history, and what they may call the list.
  keeps_history: \w*(memory|history|conversation|chat|session|context)(_buffer|_store|_manager|_window)?
  entries: items|entries|buffer|log|events|records|data|memory|store|queue
  tool_list: (\w+_)?(tools|tool_(defs|definitions|schemas|specs))
  tooling: \w*(tool|function|skill|capabilit|action|plugin|registry)\w*
  tool_text: name|description|input_schema|parameters|schema|inputs|args_schema|function|tool_spec|function_declarations
  not_sent: metadata|meta|headers|extra_headers|additional_kwargs|timestamp|\w+_at|(message_|uu)?id|execute|handler|func|cache_control
  setting: (\w+_)?(config|cfg|settings?|options?|opts|args|kwargs|params|model|client|llm|provider|endpoint|api_key|stream|tool_choice)
  # Classes whose objects are made when the program starts.
  loaded_once: (?!\w*(request|run|call|turn|generat))\w*(config|settings)
  # The one user whom a process is set up to serve.
  own_user: (((app|plugin)_)?(cfg|config|settings)|bot|\w+_client)_(user|tenant)_?(id|name|email)
  # Each model has a cache of its own, so what is picked by the model's name costs nothing more.
  names_model: (\w+_)?model_(name|id)(_override)?
  names_thing: (\w+_)?name
  identifies: id|uuid|name|(first|last|full|display|user)_?name|email|login|handle|phone
  # Decorators after which a call runs one of several functions, picked by the type of its argument.
  overloads: singledispatch(method)?|multi(method|dispatch)
  memoises: cache|lru_cache|cached_property|alru_cache|cached|memoize
  looks_up: |
    (a|async_)?(get|fetch|load|read|query|find|search|list|lookup|retrieve|select|execute|exec|request|post|put|open|
    save|insert|update|create|run|check|filter|scalars?|resolve|download|send|call|connect|start|wait|all)(_\w+|one|all|many)?
  # Calls that give a table's rows. JSON text in a column comes back as it was written.
  reads_rows: fetch_?(one|all|many)|execute
  # Unknown calls that put values into a text's slots, and those that hand on the text that they are given.
  fills_template: \w*(format|render|substitute|templat|fill|compile)\w*
  condensed: (compress|compact)ed(_?(state|history|messages))?|summary_?(content|message|msg)
  # Calls that turn all of a value into text.
  prints: (\w+_)?(dumps?|p?format|seriali[sz]e|stringify|tabulate|to_(json|yaml|xml|str(ing)?|text|markdown))(_\w+)?
  reworks: \w*(format|render|build|compile|replace|transform|process|expand|interpolate|text|string|prompt|message)\w*
  makes_date: (?!\w*time)(format|to|as|get|start_of)_(\w+_)?(date|day)(_\w+)?
  date_part: |
    (get_|to_)?(utc_?|locale_)?(date|(full_)?year|month|day|weekday|isoweekday|isocalendar|ordinal|days|week|quarter|
    date_string|iso_?date|iso_?week\w*|formatted_date_string)(_long|_short|_name|_number)? | tm_(year|mon|mday|wday|yday)
  zone_part: tz|tzinfo|tzname|utcoffset|dst|fold|zone|zone_name|offset|utc_offset|get_timezone_offset|time_?zone(_name)?|tm_(zone|gmtoff|isdst)
  # Method names that any library may have, so a project's own method of that name proves nothing.
  commonplace: |
    get|set|run|call|read|write|open|close|load|save|send|start|stop|create|update|delete|execute|invoke|stream|
    list|find|search|query|json|text|dict|name|value|result|parse|process|generate|add|put|post|fetch|info|log|
    r?split|splitlines|r?partition|match|group|count|index|merge|apply
  # Lists that were picked to be short.
  few: \w*(indices|indexes|idxs|positions|selected|chosen|targets|points|last|recent|final|to_(cache|mark))\w*
  # The markers of which a request may hold only a few. OpenAI limits its writes instead, and refuses nothing.
  rationed: cache_control|cache_point
  marker_class: \w*(cache_control|cache_point|breakpoint)_(block|part)
  handles_marker: \w*(cache|caching|breakpoint)\w*
  marker: cache_control|cache_point|prompt_cache_breakpoint
  # Arguments of a request that turn caching on without a marker in the prompt.
  enables_caching: cache_control|cache_control_injection_points
  # The parameter through which a graph's nodes share their state, and the words that show a file to hold such nodes.
  graph_state: state
  # Methods of a tool's class that the model calls.
  runs_tool: _?a?(run|execute|call|invoke|forward|handler?)(_async)?
  # Decorators that make a function a tool.
  marks_tool: (\w+_)?tool(_plain)?
  # Calls that are given a tool's function, and what they are given beside it.
  adds_tool: (register_|add_|define_|create_|dynamic_)?tool | call_tool_request_schema
  # Variables, keys and calls that hold the functions which the model can call.
  tool_table: |
    (\w+_)?tool(s|set|kit)?(_\w+)? | (\w+_)?functions | function_(map|table) | handlers | dispatch(_\w+)? | actions
    | registry
  # Calls that run the function that they are given, soon.
  runs_later: thread|timer|submit|add_task|call_(soon|later)|run_in_executor|then|set_(timeout|immediate)|queue_microtask
  tools_context: tool_context|run_context
  dispatched_tool: _?(do|tool)_\w+
  # Objects in which a framework keeps the project's state.
  holds_state: (\w+_)?state|deps|(request_|runtime_)?context
  # The members of a chat service's message that say who wrote it.
  speaker: author|sender|from_user
  # A host's events that come with each turn, and those among them whose payload is a part of the conversation.
  turn_event: |
    (on_)?(tool|message|turn|agent|llm|step)_(end|result|call|finish|response|execute_(before|after)) | chat_message
    | input | on_finish | before_agent_start | a?(before|after)_(model|tool|agent)(_callback)?
  reports_turn: (on_)?(tool|message|turn|agent|step)_(end|result|call|finish|execute_(before|after)) | chat_message | input
  users_message: user_(message|msg|input|query|text)
  # What an agent gathers as it works.
  gathered: |
    (?!\w*(system|context)_)(\w+_)?(memor(y|ies)|facts|notes|messages|history|todos|tasks|jobs|events|observations
    |plan|goals|decisions|learnings|insights|reminders)
  # An ORM's calls that give one row.
  loads_row: a?(get|first|one|scalar|find)(_(one|or_none|or_create|unique|first|by_id|object_or_404))*(_or_throw)?
  # Functions that give what is known of one user.
  personal: (\w+_)?(user|profile|preferences?|memor(y|ies)|facts|account|customer|metadata)(_\w+)?
  # Functions that load or set up what they write, and do not run for each turn.
  sets_up: (\w+_)?((re)?load|restore|resume|setup|set_up|init|initiali[sz]e|connect|start|reset|clear|configure|from)(_\w+)?
  # Objects that hold data outside the program.
  stores_data: (\w+_)?(store|db|database|repo|repository|redis|api|service)
  # Modules of LLM libraries, with `_` for each separator.
  llm_library: |
    (openai|anthropic|litellm|any_llm|langchain|langgraph|google_(genai|generativeai|adk)|pydantic_ai|mistralai|ollama
    |crewai|llama_index|smolagents|agent_framework|ai_sdk|aws_sdk_client_bedrock)(_\w+)? | ai
  # Arguments that show a call or a mapping to be a request.
  request_field: model|model_id|tools|system|max_tokens|temperature|tool_choice|messages|inference_config
  # What a request may hold besides.
  request_option: |
    \w*(stream|token|top_|stop|seed|penalty|format|reason|think|timeout|header|api_|url|extra|cache|tool|option|config)\w*
    | input|contents|instructions|prompt|metadata|user|n|store|include|keep_alive
  # What is known only once the answer is in. A call that is given one keeps a record.
  outcome: (final_)?(result|response|reply|answer)|cost(_usd)?|(duration|latency|elapsed)(_\w+)?
  builds_request: (?!handle_|on_)\w*(request|payload|body|kwargs|params)\w*
