# Python's built-ins and standard library, and the libraries that most projects use beside them.
language: python
prints_addresses: true

sources:
  - kind: time
    call: ["*datetime.now", "*datetime.utcnow", "*datetime.today", "*DateTime.now", "time.time", "time.time_ns",
           "time.monotonic", "time.monotonic_ns", "time.perf_counter", "time.perf_counter_ns", "*timezone.now",
           "arrow.now", "arrow.utcnow", "pendulum.now", "*Timestamp.now", "*Timestamp.utcnow", "*Timestamp.today",
           "whenever.*.now", "asyncio.get_*_loop().time"]
  - {kind: time, call: ["time.localtime", "time.gmtime", "*timezone.localtime"], unless_argument: 0, unless_keyword: value}
  - {kind: time, call: ["time.ctime", "time.asctime", "email.utils.formatdate"], format: "%c",
     unless_argument: 0, unless_keyword: timeval}
  - {kind: time, call: "time.strftime", unless_argument: 1, format: 0}
  - kind: time
    about: this is counted from the present time
    format: "%M"
    unless_keyword: when
    call: ["humanize.naturaltime", "django.*.naturaltime"]
  - kind: time
    about: this is counted from the present time
    format: "%M"
    unless_argument: 0
    unless_keyword: other
    call: ["arrow.*.humanize", "*.diff_for_humans"]
  - kind: time
    about: this is counted from the present time
    format: "%M"
    unless_argument: 1
    unless_keyword: now
    call: ["django.*.timesince", "django.*.timeuntil"]
  - {kind: date, call: ["*date.today", "pendulum.today", "*timezone.localdate"]}
  - kind: random
    call: ["*.uuid1", "*.uuid4", "*.uuid6", "*.uuid7", "secrets.token_*", "secrets.choice", "secrets.rand*",
           "os.urandom", "shortuuid.uuid", "nanoid.generate", "ulid.new", "ulid.ULID", "tempfile.mkdtemp",
           "tempfile.TemporaryDirectory", "django.*.get_random_string"]
  - kind: random
    about: rows are drawn at random here
    call: ["*df.sample", "*dataframe.sample"]
    unless_beside: random_state|seed
  - {kind: random, call: "bson*.ObjectId", unless_argument: 0, unless_keyword: oid}
  - kind: random
    seeded_by: seed
    call: ["random.random", "random.rand*", "random.choice", "random.choices", "random.sample", "random.uniform",
           "random.getrandbits", "numpy.random.rand*", "numpy.random.choice", "numpy.random.permutation"]
  - kind: random
    about: the process id is read here
    per_process: true
    call: ["os.getpid", "os.getppid", "threading.get_ident"]
  - {kind: random, about: "the hash of text is salted anew in each process", per_process: true, call: hash}
  - {kind: random, about: "an object's address is read here", call: ["id", "object"]}
  - kind: order
    about: the file system lists these in no fixed order
    call: ["os.listdir", "os.scandir", "glob.glob", "glob.iglob", "*.glob", "*.rglob", "*.iterdir",
           "aiofiles.os.listdir", "aiofiles.os.scandir", "importlib.metadata.entry_points",
           "importlib_metadata.entry_points", "importlib*metadata.distributions"]
  - kind: order
    about: the file system lists these in no fixed order
    call: os.walk
    unless_beside: \.sort\(|\[:]=sorted\(  # the walk follows the order that its list of folders is put in
  - kind: order
    about: this gives a set, which has no fixed order
    call: ["jinja2.meta.find_undeclared_variables", "networkx.descendants", "networkx.ancestors",
           "zoneinfo.available_timezones"]
  - kind: order
    about: a query with no ORDER BY gives its rows in no fixed order
    command: (?is)(?!.*\b(order\s+by|limit\s+1\b|count\(|match\b))\s*select\b.*\bfrom\b
    call: ["*.execute", "*.fetch", "*.fetch_all", "*.execute_fetchall"]
  - kind: order
    about: a query with no `order_by` gives its rows in no fixed order
    call: ["*.scalars*.all", "*.query*.all"]
    unless_beside: order_by|\A(?!.*\b(select|query)\()  # a statement that is built elsewhere may be ordered there
  - {kind: order, about: a Redis set has no fixed order, call: ["*.smembers", "*.sinter", "*.sunion", "*.sdiff"]}
  - {kind: state, about: the machine's load is read here, call: ["psutil.cpu_percent", "*.getloadavg"]}
  - kind: order
    about: these come in the order that they finish
    call: ["*.as_completed", "*.imap_unordered", "asyncio.wait", "concurrent.futures.wait"]
  - kind: retrieved
    about: the state of the working tree is read here
    command: git( -\S+)* (status|diff)\b
    call: &runs_program ["subprocess.run", "subprocess.check_output", "subprocess.getoutput", "os.popen",
                         "asyncio.create_subprocess_exec", "asyncio.create_subprocess_shell"]
  - kind: order
    about: this program lists files in no fixed order
    command: (?!.*(sort|\|(?! *head)|\?$))(rg .*--files|find )
    call: *runs_program
  - {kind: retrieved, about: the state of the working tree is read here, call: ["*.git.status", "*.git.diff"]}
  - {kind: message, call: ["input", "*.chat_input", "prompt_toolkit.prompt", "prompt_toolkit.*.prompt", "*.prompt_async"]}

sanitizers:
  - call: ["os.getenv", "os.environ.get", "os.getlogin", "getpass.getuser", "type", "print", "*.getLogger",
           "os.getcwd", "os.uname", "os.cpu_count", "pathlib.Path.cwd", "pathlib.Path.home", "platform.*",
           "socket.gethostname", "shutil.which", "importlib*.version", "typer.Option", "typer.Argument"]
  - {call: ["*.schema", "*.json_schema", "*.get_type_hints", "inspect.*"], clears: [json]}

entry_points: ["*.post", "*.get", "*.put", "*.route", "*.api_route", "*.websocket", "*.api_view"]

types:
  number: [int, float, bool]
  text: [str, bytes, Any, object, Literal, Callable]
  set: [set, frozenset, Set, FrozenSet, AbstractSet, MutableSet]
  sequence: [list, List, Sequence, MutableSequence, Iterable, Iterator, Collection, deque, AsyncIterator, Generator]
  mapping: [dict, Dict, Mapping, MutableMapping, defaultdict, OrderedDict]
  union: [Optional, Union]
  wrapper: [Annotated, Final, ClassVar, Awaitable, Required, NotRequired, Mapped]
  class: [type, Type]

behaviours:
  same: ["*.fetchall", "*.strip", "*.lstrip", "*.rstrip", "*.lower", "*.upper", "*.title", "*.capitalize", "*.encode", "*.decode",
         "*.removeprefix", "*.removesuffix", "*.expandtabs", "*.ljust", "*.rjust", "*.center", "*.zfill", "*.copy",
         "*.translate", "*.read", "*.getvalue", "*.resolve", "*.expanduser", "*.absolute", "*.as_posix",
         "copy.copy", "copy.deepcopy", "textwrap.dedent", "textwrap.indent", "textwrap.fill", "textwrap.shorten",
         "inspect.cleandoc", "asyncio.run", "asyncio.wait_for", "asyncio.shield", "*.run_until_complete", "os.fspath",
         "os.path.abspath", "os.path.realpath", "os.path.expanduser", "types.MappingProxyType",
         "*datetime.fromtimestamp", "*datetime.utcfromtimestamp", "time.localtime", "time.gmtime", "time.ctime",
         "asyncio.create_task", "asyncio.ensure_future", "openai.pydantic_function_tool",
         "langchain*.convert_to_openai_tool"]
  changed_copy: ["dataclasses.replace", "copy.replace", "attrs.evolve", "attr.evolve", "*.model_copy", "*._replace"]
  second: ["typing.cast", "typing_extensions.cast"]
  text: ["str", "repr", "pprint.pformat"]
  buffer: ["io.StringIO", "io.BytesIO"]
  format: "format"
  format_clock: "time.strftime"
  strftime: ["clock.strftime", "clock.format", "clock.__format__"]
  iso_format: ["clock.isoformat", "clock.to_iso8601_string", "clock.to_datetime_string"]
  truncate: ["clock.replace", "clock.start_of", "clock.floor"]
  join: "*.join"
  replace: "*.replace"
  substitute: ["re.sub", "*.sub"]
  group: "*.group"
  path: ["pathlib.Path", "pathlib.PurePath", "os.path.join", "*.joinpath"]
  with_suffix: "*.with_suffix"
  fill: ["*.format", "*.format_map", "*.substitute", "*.safe_substitute"]
  dollar_template: "string.Template"
  read: ["open", "io.open", "codecs.open", "aiofiles.open", "*.read_text", "*.read_bytes", "*.open"]
  read_packaged: ["pkgutil.get_data", "importlib*resources.read_text", "importlib*resources.open_text",
                  "pkg_resources.resource_string", "pkg_resources.resource_stream"]
  parse: ["json.load", "json.loads", "orjson.loads", "yaml.safe_load", "yaml.load", "tomllib.load", "tomllib.loads",
          "tomli.load", "toml.load"]
  dump: ["json.dumps", "orjson.dumps", "ujson.dumps", "simplejson.dumps", "yaml.dump", "yaml.safe_dump"]
  fields: ["dataclasses.asdict", "attrs.asdict", "vars", "*.model_dump", "*.model_dump_json", "*.dict", "*._asdict",
           "*.to_dict"]
  list: ["list", "tuple", "iter", "collections.deque", "dict.fromkeys", "itertools.islice"]
  reverse: ["reversed", "*.reverse"]
  gather: "asyncio.gather"
  chain: "itertools.chain"
  flatten: "itertools.chain.from_iterable"
  sort: ["sorted", "*.sort", "natsort.natsorted"]
  set: ["set", "frozenset", "weakref.WeakSet"]
  set_algebra: ["*.union", "*.intersection", "*.difference", "*.symmetric_difference"]
  length: "len"
  number: ["int", "float", "round", "abs", "sum", "math.floor", "math.ceil"]
  test: ["bool", "any", "all", "isinstance", "hasattr", "callable", "*.startswith", "*.endswith", "*.exists",
         "*.is_file", "*.is_dir", "*.issubset", "*.isdisjoint"]
  pick: ["min", "max", "next"]
  range: ["range", "itertools.count"]
  enumerate: "enumerate"
  zip: "zip"
  map: "map"
  filter: "filter"
  mapping: ["dict", "collections.OrderedDict", "collections.ChainMap", "types.SimpleNamespace"]
  empty_mapping: "collections.defaultdict"
  keys: "*.keys"
  values: "*.values"
  items: "*.items"
  lookup: ["*.get", "getattr"]
  append: "*.append"
  prepend: "*.appendleft"
  extend: "*.extend"
  insert: "*.insert"
  splice: "*.__setslice__"
  add: "*.add"
  update: "*.update"
  store: "*.setdefault"
  clear: "*.clear"
  remove: ["*.pop", "*.popleft", "*.remove", "*.discard", "*.__delslice__"]
  write: ["*.write", "*.writelines"]
  apply: ["asyncio.to_thread", "anyio.to_thread.run_sync", "*.submit", "*.start_soon"]
  apply_second: "*.run_in_executor"
  partial: "functools.partial"
  field: ["dataclasses.field", "pydantic.Field", "pydantic.PrivateAttr", "attrs.field", "attr.ib", "attr.field",
          "msgspec.field"]
  field_factory: ["attrs.Factory", "attr.Factory"]
  # The front end writes a call of `localClass` for a class inside a function.
  model_class: ["pydantic*.create_model", "localClass"]
  enumeration: ["enum.Enum", "enum.StrEnum"]
  schema: "*.model_json_schema"
  random_generator: ["random.Random", "random.SystemRandom", "numpy.random.default_rng"]

vocabulary:
  # Calls whose mapping has its keys in no fixed order.
  from_outside: |
    (?!(items|values|keys|copy|deepcopy|pop|setdefault|isoformat|str|repr|to_thread|cast|getattr|next|dict|asdict)$)
    (?!(format|replace|strip|encode|decode|split)$)
    (?!\w*(schema|model|dump|_dict|parse|repair|serializ|convert|normaliz|sanitiz|validate)|from_)\w+
