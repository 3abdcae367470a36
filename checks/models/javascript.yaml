# JavaScript's built-ins, Node's modules, and the small libraries that most projects use beside them.
language: typescript
takes_options: true

sources:
  - kind: time
    call: ["Date.now", "performance.now", "perf_hooks.performance.now", "process.hrtime", "process.hrtime.bigint",
           "process.uptime", "os.uptime", "*Temporal.Now.instant", "*Temporal.Now.*Time*ISO"]
  - {kind: time, call: "Date", unless_argument: 0}
  - {kind: date, call: "*Temporal.Now.plainDateISO"}
  - kind: random
    call: ["*.randomUUID", "*.randomUUIDv7", "*crypto.randomBytes", "*crypto.randomInt", "*crypto.getRandomValues",
           "Math.random", "uuid.v1", "uuid.v4", "uuid.v6", "uuid.v7", "uuid/v4", "nanoid", "nanoid*.nanoid",
           "ulid*.ulid", "cuid", "*cuid2.createId", "shortid.generate", "lodash*.sample",
           "lodash*.sampleSize", "lodash*.shuffle", "lodash*.random", "fs*.mkdtemp", "fs*.mkdtempSync"]
  - {kind: random, about: the process id is read here, per_process: true, call: process.pid}
  - {kind: state, about: the machine's load is read here, call: [os.freemem, os.loadavg, process.memoryUsage]}
  - kind: retrieved
    about: the state of the working tree is read here
    command: git( -\S+)* (status|diff)\b
    call: ["child_process.exec*", "child_process.spawnSync", "execa.execa", "execa.execaSync", "*pi.exec"]
  - kind: order
    about: the file system lists these in no promised order
    call: ["fs*.readdir", "fs*.readdirSync", "fs*.opendir", "fs*.opendirSync", "*fs.readdir", "*fs.readdirSync",
           "Deno.readDir", "Deno.readDirSync", "fs*.glob", "fs*.globSync", "glob", "glob.glob", "glob.globSync",
           "glob.sync", "fast-glob", "fast-glob.sync", "fast-glob.glob", "fast-glob.globSync", "globby", "globby.globby",
           "globby.globbySync", "tinyglobby.glob", "tinyglobby.globSync", "*Glob().scan", "*Glob().scanSync"]
  - kind: order
    about: a query with no ORDER BY gives its rows in no fixed order
    command: (?is)(?!.*\b(order\s+by|limit\s+1\b|count\(|match\b))\s*select\b.*\bfrom\b
    call: ["*.prepare", "*.query"]
  - kind: order
    about: a query with no `orderBy` gives its rows in no fixed order
    call: ["*.findMany", "*.select*.from*.all"]
    unless_beside: orderBy
  # The front end writes this call for a loop whose callbacks wait side by side.
  - {kind: order, about: these callbacks finish in no fixed order, call: completionOrder}

sanitizers:
  - call: ["console.*", "Error", "Symbol", "process.cwd", "*os.platform", "*os.homedir", "*os.arch", "*os.release"]
  - call: ["*.toJSONSchema", "*.zodToJsonSchema", "zod-to-json-schema", "*.toJsonSchema", "*.asSchema", "zod*"]
    clears: [json]

types:
  number: [number, boolean]
  text: [string, any, unknown, object, void, Date]
  sequence: [Array, ReadonlyArray, Iterable, AsyncIterable, Set, ReadonlySet]
  mapping: [Record, Map, ReadonlyMap]
  wrapper: [Promise, Readonly, Awaited, NonNullable]

behaviours:
  same: ["*.all", "*.trim", "*.trimStart", "*.trimEnd", "*.toLowerCase", "*.toUpperCase", "*.padStart", "*.padEnd", "*.normalize",
         "*.catch", "*.finally", "*.valueOf", "Date", "Object.freeze", "structuredClone", "Promise.resolve", "Promise.all",
         "dedent", "ts-dedent.dedent", "strip-indent", "*.fileURLToPath", "URL", "path.normalize", "lodash*.cloneDeep",
         "require.resolve", "util.promisify", "Bun.file().text", "useCallback", "react.useCallback"]
  id_generator: ["nanoid*.customAlphabet", "ulid*.monotonicFactory", "*cuid2.init", "ai.createIdGenerator"]
  apply_once: ["useMemo", "react.useMemo"]
  text: ["String", "*.__str__"]
  locale_format: "clock.toLocaleString"
  locale_time: "clock.toLocaleTimeString"
  weekday_first: ["clock.toUTCString", "clock.__str__"]
  locale_date: "clock.toLocaleDateString"
  iso_format: ["clock.toISOString", "clock.toJSON"]
  set_hour: ["*.setHours", "*.setUTCHours"]
  date_formatter: "Intl.DateTimeFormat"
  format_by_locale: "Intl.format"
  join: "*.join"
  concatenate: "*.concat"
  replace_pattern: ["*.replace", "*.replaceAll"]
  pattern: "RegExp"
  path: ["path*.join", "path*.resolve"]
  read: ["fs*.readFile", "fs*.readFileSync", "*fs.readFile", "*fs.readFileSync", "Bun.file", "Deno.readTextFile",
         "Deno.readTextFileSync"]
  parse: ["JSON.parse", "yaml.parse", "js-yaml.load"]
  dump: ["JSON.stringify", "yaml.stringify", "js-yaml.dump"]
  list: ["Set", "lodash*.uniq", "lodash*.uniqBy", "lodash*.compact"]
  reverse: ["*.reverse", "*.toReversed"]
  iterate: ["Array.from", "Array.fromAsync"]
  flat: "*.flat"
  sort: ["*.sort", "*.toSorted", "lodash*.sortBy", "lodash*.orderBy"]
  number: ["Number", "parseInt", "parseFloat", "BigInt", "Math.floor", "Math.ceil", "Math.round", "Math.trunc", "Math.abs",
           "*.toFixed"]
  test: ["Boolean", "Array.isArray", "*.includes", "*.startsWith", "*.endsWith", "*.has", "*.some", "*.every", "*.test",
         "*.indexOf", "*.findIndex", "*.isFile", "*.isDirectory", "fs*.existsSync"]
  pick: ["Math.min", "Math.max"]
  find: ["*.find", "*.findLast"]
  range: "range"
  enumerate: "enumerate"
  map: "*.map"
  flat_map: "*.flatMap"
  filter: "*.filter"
  slice: ["*.slice", "*.substring", "*.substr"]
  at: "*.at"
  mapping: ["Map", "WeakMap", "Object.fromEntries"]
  merge: "Object.assign"
  keys: ["*.keys", "Object.keys"]
  values: ["*.values", "Object.values"]
  items: "Object.entries"
  entries: "*.entries"
  lookup: "*.get"
  append: ["*.push", "*.add"]
  prepend: "*.unshift"
  splice: "*.splice"
  store: "*.set"
  clear: "*.clear"
  remove: ["*.pop", "*.shift", "*.delete"]
  then: "*.then"
  bind: "*.bind"
  call: "*.call"
  pieces: ["*.split", "*.match", "*.matchAll"]

vocabulary:
  # Objects keep their order, so only one from the network or a database has its keys in none.
  from_outside: json|query|fetch\w*|request|hgetall|h_get_all|find_(one|many|first|unique|by)\w*|lean|select
