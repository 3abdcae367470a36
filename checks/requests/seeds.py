"""Finds, by text search alone, the definitions that are worth parsing."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

from ..index.project import File
from ..models import Models
from ..models.schema import listed

SINKS, PREAMBLES, CATALOGUES, TEMPLATES, WINDOWS, CONVERTERS, MARKERS, USAGE, DECLARATIONS = (
    "sinks",
    "preambles",
    "catalogues",
    "templates",
    "windows",
    "converters",
    "markers",
    "usage",
    "declarations",
)
_LIBRARY_THEN_ANY = re.compile(r"\A([\w@/-]+)\*(?=\w+\Z)")
"""In `library*Agent` the star crosses dots, so the word to look for is `*Agent`."""
_ANY = re.compile(b"")
_CALLED = re.compile(rb"(?:\)|\?\.)?\s*(?:<[^()\n]*>|\[[\w., ]*])?\(")
_CALLED_OR_PASSED = re.compile(_CALLED.pattern + b"|,")
_GIVEN = re.compile(rb"""["']?(?:\s*\])?\s*(?::[^=\n]*?)?\+?=(?!=)|["']?\s*:\s*\S|\s*[,}]""")
_AS_ROLE = re.compile(rb"""\brole["']?\s*(?::|=(?!=))\s*(?:["']|(?:\w+\.)*)\Z|Message\(\s*(?:\w+\.)+\Z""")
_FIRST_OF_PAIR = re.compile(rb"""(?:[mM]essage|[mM]sg|_turn|[^\w\])])[(\[]\s*["']\Z""")
_SECOND_OF_PAIR = re.compile(rb"""["'],\s*(?!["']\w*["'])""")
# A literal holds no source, unless it is a template; nor is a parameter's declaration worth a look.
_NOT_LITERAL = rb"""(?!\s*(?:None|\[\]|""|''|"[^"{\n]+"|'[^'{\n]+')\s*[,)\n])"""
_ASSIGNED = re.compile(rb"""(?:["']?(?:\s*\])?\s*(?::[^=\n]*?)?\+?=(?!=)|["']\s*:)""" + _NOT_LITERAL)
_PASSED = re.compile(rb"""(?:=(?![= ])|["']\s*:)(?!\s*tools\s*[,)}])""" + _NOT_LITERAL)
_AS_MEMBER = re.compile(rb"\.\Z|\n(?: {2,4}| {8}|\t)\Z")
_DECORATING = re.compile(rb"@[\w.]*\Z")


@dataclass(frozen=True)
class _Trigger:
    topic: str
    after: re.Pattern[bytes] = _ANY
    before: re.Pattern[bytes] | None = None
    unit_has: re.Pattern[bytes] = _ANY
    file_mentions: str = ""
    nearby: re.Pattern[bytes] | None = None


def _has(pattern: bytes) -> re.Pattern[bytes]:
    return re.compile(pattern)


_FROM_END = _has(
    rb"\[\s*-[^\]:\n]+:\s*\]|:\s*-[^\]\n]+\s*\]|len\([^()]*\)\s*-\s*(?!1\b)|\[\s*\w+\s*:\s*\]"
    rb"|islice|(?:reversed\([\w.]+\)\)|::-1])\[0?:\w"
    rb"|maxlen|\.pop\(\s*[01]|popleft|\bdel |\.length\s*-\s*(?!1\b)|\.slice\(|\.splice\(|\.shift\(|takeRight"
)
_GATHERS_MESSAGES = _has(rb"\.(\w+)\.(?:append|push)\([^)]{0,80}role")
_ITERATED = _has(rb"\b(?:in|of)\s+(?:\w+\()?(?:\w+\.)*\Z|while [^\n]*len\(\s*\Z")
_MAPPED = _has(rb"\s*\??\.(?:map|flatMap|forEach|filter|length; )")
_REQUEST = _has(
    rb"""\b(?:messages|model)["']?\s*[=:,]|(?:[aA]gent|Assistant|Chatbot|\.__init__|\.a?(?:chat|complete|generate))\w*\("""
)
_TESTED = _has(rb"""[=!]=\s*["'\w.]*\Z|isinstance\([^()]*\Z""")
_SPREAD_THEN_CONTENT = rb"""(?:\*\*|\.\.\.)[^,\n]+,\s*["']?content\b"""
_COPY_IS_EDITED = _has(rb"""\[[01]](?:\.content|\[["']content["']])\s*(?:\+?=(?!=)|:\n)|""" + _SPREAD_THEN_CONTENT)
_CONTENT_IS_GIVEN = _has(
    rb"""content(?:["']\s*\])?\s*\+?=(?!=)|(?:\| |update[=(])\{\s*["']content|""" + _SPREAD_THEN_CONTENT
)
_FIRST = _has(rb"\[\s*[01]\s*]|\.pop\(0")
_UNPACKED = _has(rb", (?:\*\w+|\.\.\.\w+]) = \Z")
_BEHIND_ENTRY = _has(rb"(?:,\s*(?:\*|\.\.\.)|]\s*\+\s*)(?:list\()?[\w.]*(?:\[[\"'])?\Z")
_PUT_IN_FRONT = _has(rb"\.(?:insert\(\s*[01],|splice\(\s*[01],\s*0,|unshift|appendleft)")
_USER_MESSAGE = _has(rb"""role["']?\s*[:=]\s*(?:["']user|[\w.]+\.USER)|(?:Human|User)Message\(""")
_STORED_BY_KEY = _has(rb"""["']\s*\]\s*=(?!=)""" + _NOT_LITERAL)
_IN_REQUEST = _has(rb"""(?:request|payload|body|kwargs|params)\w*\[\s*["']\Z""")
_COMPUTED = _has(rb"""(?:join|list)\(|\bf["']""")
_LAST_FEW = _has(rb"\[\s*-[^\]:\n]+:\s*\]|maxlen")
_OPTION_WITH_VALUE = _has(rb"""-(?:prompt|instructions?)["'],\s*(?!["']-|\w+\s*=)""")
_PERSONA_GIVEN = _has(rb"""\s*=\s*\(?\s*[frt]*["'`]+\s*You(?: are|'re) """)
_LOOPS_NEAR_MCP = _has(rb"(?is)\A(?=.*(?:mcp|list_?tools)).*\bfor\b")
_DESCRIPTION_IS_MADE = _has(
    rb"""description=\(?\s*(?:["'][^\n]*["']\s+)*+(?:f["']|\+|[\w.]+\(|(?!description|None)\w+\s*[,)+])"""
)
_READ_FROM = _has(rb"""(?:\.|(?:get\(|\[)["'])\Z""")
_DEFINED = _has(rb"def \Z")
_COUNTS = _has(rb"\+=\s*1\b|\+\+|enumerate\(\s*reversed|len\(\s*\w+\s*\)\s*>=")
_BACKWARDS = _has(rb"\s*\)\s*-\s*1,\s*-?\s*\d,\s*-\s*1\b|\.length\s*-\s*1;")
_NTH_FROM_END = _has(rb"\w\[\s*-\s*(?:[2-9]|\d\d|[a-zA-Z_][\w.]*)\s*\]")
_NEWEST_ROWS = _has(
    rb"""(?i)desc\s+limit|(?:desc(?:ending)?\b|ascending|sort\([^;()]*-1)[^;]{0,200}\b(?:limit|take)\s*[(:=]"""
    rb"""|\b(?:limit|take)\s*[:=][^;]{0,200}desc\b|order_by\(\s*["']-"""
)

_ENDS_ARGUMENT = _has(rb"\s*[,)]")
_HISTORY_BY_POSITION = _has(rb"(?i)\.\w+\((?:\s*[\w.]+,)*\s*[\w.]*(?:history|messages),[\s\w.,?:>]*tools")

_FILLS_TEMPLATE = (
    _Trigger(
        TEMPLATES, _CALLED, unit_has=_has(rb"(?i)prompt|chain|template|executor|\.pipe\(|\w \| \w|format_?messages")
    ),
    _Trigger(TEMPLATES, _CALLED, file_mentions="ChatPromptTemplate"),
)


class Seeder:
    def __init__(self, models: Models, language: str) -> None:
        self._models = models
        self._given = _ASSIGNED if language == "python" else _GIVEN
        self._passed = _PASSED if language == "python" else _GIVEN
        self._triggers: dict[bytes, list[_Trigger]] = {}
        self._seen: set[bytes] = set()
        self._calls: dict[str, list[_Trigger]] = {}
        for table, make in ((models.sinks, self._call_trigger), (models.decorators, self._decorator_trigger)):
            for pattern, sink in table.patterns:
                *path, last = _LIBRARY_THEN_ANY.sub(r"\1.*", pattern).split(".")
                if last == "*":
                    self._calls.setdefault(path[-1], []).append(_Trigger(SINKS))
                elif not sink.is_template:
                    self._calls.setdefault(last, []).append(make(path))
                else:
                    self._calls.setdefault(last, []).extend(_FILLS_TEMPLATE)
        for pattern, message in models.messages.patterns:
            if message.role == "system":
                *path, last = pattern.split(".")
                self._calls.setdefault(last, []).append(self._call_trigger(path))
        for event, hook in models.hooks.items():
            if not (hook.system or hook.tools or hook.tool):
                continue
            first, *rest = re.split(r"(?=\W)", event, maxsplit=1)
            self._calls.setdefault(first, []).append(_Trigger(SINKS, _has(re.escape("".join(rest)).encode())))
            for key in listed(hook.system) if hook.parameter else ():
                self._calls.setdefault(key, []).append(
                    _Trigger(SINKS, before=_has(rf"\b{hook.parameter}\.\Z".encode()))
                )
        self._wildcards = [pattern for pattern in self._calls if "*" in pattern]
        self._wildcard_endings = tuple(pattern.rpartition("*")[2] for pattern in self._wildcards)

    @staticmethod
    def _call_trigger(path: list[str]) -> _Trigger:
        if not path or path == ["*"]:
            return _Trigger(SINKS, _CALLED)
        if not path[0].startswith("*"):
            return _Trigger(SINKS, _CALLED, file_mentions=re.split(r"\W", path[0].lstrip("@"))[0])
        owner = re.escape(path[-1].strip("*")).encode()
        return _Trigger(SINKS, _CALLED_OR_PASSED, re.compile(owner + rb"(?:\(\))?\s*\??\.\Z"))

    @staticmethod
    def _decorator_trigger(path: list[str]) -> _Trigger:
        return _Trigger(SINKS, _ANY, _DECORATING)

    def seeds(self, file: File, words: set[bytes]) -> dict[str, list[int]]:
        for word in words - self._seen:
            if triggers := self._triggers_of(word.decode(errors="replace")):
                self._triggers[word] = triggers
        self._seen |= words
        renamed = {
            local.encode(): member.encode() for local, (_, member) in file.outline.imports.items() if member != local
        }
        if b"role" in words:  # a field that is given messages is a history under any name
            self._triggers.setdefault(b"history", self._triggers_of("history"))
            renamed |= dict.fromkeys(_GATHERS_MESSAGES.findall(file.unrecorded_source), b"history")
        found: dict[str, set[int]] = {}
        for word in (words & self._triggers.keys()) | {
            word for word, member in renamed.items() if member in self._triggers
        }:
            for trigger in self._triggers.get(word) or self._triggers[renamed[word]]:
                if trigger.file_mentions.encode() in file.words:
                    units = file.units_with(word.decode(), trigger.after, trigger.before, trigger.nearby)
                    found.setdefault(trigger.topic, set()).update(
                        unit for unit in units if trigger.unit_has.search(file.text_of(unit))
                    )
        seeds = {topic: sorted(units) for topic, units in found.items() if units}
        return seeds | {DECLARATIONS: []} if {b"prefixlint", b"stable"} <= words else seeds

    def _triggers_of(self, word: str) -> list[_Trigger]:
        found = list(self._calls.get(word, ()))
        if word.endswith(self._wildcard_endings):
            found += [
                trigger for pattern in self._wildcards if fnmatchcase(word, pattern) for trigger in self._calls[pattern]
            ]
        if not _MAY_MATTER.search(word):
            return found
        says = self._models.says
        lowered = word.lower()
        if "system" in lowered or lowered == "developer":
            found.append(_Trigger(SINKS, _ANY, _AS_ROLE))
        if lowered in ("system", "systemmessage", "user", "humanmessage"):
            found.append(_Trigger(SINKS, before=_TESTED, unit_has=_CONTENT_IS_GIVEN))
        if lowered == "system":
            found.append(_Trigger(SINKS, before=_TESTED, unit_has=_has(rb"""\btext(?:["']\s*])?\s*\+?=(?!=)""")))
        if word in ("tools", "system", "instructions"):
            found.append(_Trigger(SINKS, _STORED_BY_KEY, _IN_REQUEST))
        if word == "prompt_cache_key":
            found.append(_Trigger(SINKS, self._given))
        if word in ("description", "__doc__"):
            library = "ool" if word == "description" else ""
            found.append(_Trigger(SINKS, _has(rb" *\+?=(?!=)" + _NOT_LITERAL), _AS_MEMBER, file_mentions=library))
        if word in ("inputs", "parameters", "input_schema"):
            found.append(_Trigger(SINKS, _has(rb"(?::[^=\n]*)? *=(?!=)"), _AS_MEMBER, _COMPUTED, "Tool"))
        if word == "args_schema":
            found.append(_Trigger(SINKS, _ASSIGNED, _AS_MEMBER, file_mentions="Tool"))
        if word in ("parameters", "input_schema"):
            found.append(_Trigger(SINKS, _has(rb"\(self\)"), _DEFINED, _COMPUTED, "Tool"))
        if says("makes_tool", word):
            found.append(_Trigger(CATALOGUES, _has(rb"(?:\.\w+)?\("), unit_has=_LOOPS_NEAR_MCP))
            found.append(_Trigger(SINKS, _CALLED, unit_has=_DESCRIPTION_IS_MADE))
        if word in ("input_schema", "inputSchema"):
            found.append(_Trigger(CATALOGUES, before=_READ_FROM, unit_has=_has(rb"\bfor\b")))
        if says("builds_tools", word):
            found.append(_Trigger(SINKS, _CALLED, _DEFINED, _has(rb"\bfor\b|list\(")))
        if word == "description":
            found.append(_Trigger(SINKS, self._passed, file_mentions="Tool", nearby=_has(rb"\)\.__init__\(")))
        if says("gives_text", word):
            found.append(_Trigger(SINKS, _CALLED, _DEFINED, file_mentions="SystemPrompt"))
        if word in ("message", "msg"):
            found.append(_Trigger(WINDOWS, nearby=_LAST_FEW))
        if says("model_input", word):
            found.append(_Trigger(WINDOWS, unit_has=_LAST_FEW))
        if word == "deque":
            found.append(_Trigger(WINDOWS, _has(rb"\([^()]*maxlen"), file_mentions="role"))
        if word in ("DESC", "desc", "DESCENDING", "ascending", "order_by", "sort"):
            found.append(_Trigger(WINDOWS, nearby=_NEWEST_ROWS, unit_has=_has(rb"(?i)\brole\b|messages?\b")))
        if word in ("history", "messages"):
            found.append(
                _Trigger(WINDOWS, _has(rb"(?:\.fetch)?\([^()]*\blimit"), _has(rb"(?:[cC]hannel|[tT]hread)\.\Z"))
            )
        if word == "lrange":
            found.append(_Trigger(WINDOWS, _has(rb"\([^;=]{0,200},\s*-[^,]*,\s*-\s*1\b")))
        if word == "messages":
            found.append(_Trigger(WINDOWS, _has(rb"=(?![= ])"), unit_has=_LAST_FEW))
        if word == "system":
            found.append(_Trigger(SINKS, _SECOND_OF_PAIR, _FIRST_OF_PAIR))
            found.append(_Trigger(SINKS, _OPTION_WITH_VALUE, _has(rb"""[\[(,]\s*["']--(?:append-)?\Z""")))
        if says("system_content", word):
            found.append(_Trigger(SINKS, before=_has(rb"""content["']?\s*[=:]\s*\Z""")))
        if says("system_text", word):
            found += [_Trigger(SINKS, self._given), _Trigger(SINKS, _ENDS_ARGUMENT, nearby=_HISTORY_BY_POSITION)]
        if says("agent_text", word) or word == "tools":
            found.append(_Trigger(SINKS, self._passed, nearby=_REQUEST))
        if word == "tools":  # handed on as it is, so only a local list is news
            found.append(
                _Trigger(
                    SINKS,
                    _has(rb"(?::[^=\n]*)? = (?!None|\[\],)|\.(?:append|extend)\("),
                    _has(rb"\n\s+\Z"),
                    unit_has=_has(rb"""\btools["']?[=:] ?tools\b"""),
                )
            )
        if says("agent_text", word):
            found.append(_Trigger(SINKS, self._given, _AS_MEMBER, file_mentions="gent"))
            found.append(_Trigger(SINKS, _PERSONA_GIVEN, _AS_MEMBER))
        if word == "instructions":
            found.append(_Trigger(SINKS, self._passed, nearby=_has(rb"""\btool(?:set)?s["']?\s*:""")))
        if says("system_message", word) and word not in ("system", "sys"):
            found.append(_Trigger(SINKS, self._passed))
        if says("system_message", word):
            found.append(_Trigger(SINKS, _has(rb"\.content\s*\+?=(?!=)")))
        if says("builds_system", word):
            found.append(
                _Trigger(
                    SINKS,
                    _ANY,
                    _has(
                        rb"(?:def|function|const|let|var|async|get|static|private|protected|public|override|\n)\s+\Z|exports\.\Z"
                    ),
                )
            )
        if says("takes_system", word):
            found.append(_Trigger(SINKS, _CALLED, _has(rb"\.\Z")))
        if word in ("input_schema", "inputSchema", "parameters"):
            found.append(_Trigger(SINKS, _has(rb"""["']?\s*:"""), unit_has=_has(rb"""description["']?\s*:""")))
        if word == "description":
            found.append(
                _Trigger(
                    SINKS,
                    _has(rb"\((?:self)?\)|\s*(?::[^=\n]*)?\+?=(?!=)" + _NOT_LITERAL),
                    _has(rb"(?:def |get |self\.|this\.|\n(?: {2,4}| {8}|\t))\Z"),
                    file_mentions="Tool",
                )
            )
        if says("history", word):
            found += [_Trigger(WINDOWS, nearby=_FROM_END), _Trigger(CONVERTERS, before=_ITERATED)]
            found.append(_Trigger(WINDOWS, before=_has(rb"reversed\([\w.(\s]*\Z"), unit_has=_COUNTS))
            found.append(_Trigger(WINDOWS, _has(rb"]?\.(?:reverse|toReversed)\("), unit_has=_COUNTS))
            found.append(_Trigger(WINDOWS, before=_has(rb"(?:copy|Clone|list)\([\w.]*\Z"), unit_has=_COUNTS))
            found.append(_Trigger(WINDOWS, _BACKWARDS, unit_has=_COUNTS))
            found.append(_Trigger(WINDOWS, before=_has(rb"enumerate\([\w.\s]*\Z"), unit_has=_NTH_FROM_END))
            found.append(_Trigger(SINKS, nearby=_COPY_IS_EDITED))
            found += [_Trigger(CONVERTERS, _MAPPED), _Trigger(SINKS, _FIRST, unit_has=_CONTENT_IS_GIVEN)]
            found.append(_Trigger(SINKS, before=_UNPACKED))
            found.append(_Trigger(PREAMBLES, before=_BEHIND_ENTRY, unit_has=_USER_MESSAGE))
            found.append(_Trigger(PREAMBLES, _PUT_IN_FRONT, unit_has=_USER_MESSAGE))
        if says("marker", word):
            found += [_Trigger(MARKERS, self._given), _Trigger(MARKERS, before=_has(rb"""setdefault\(["']\Z"""))]
        if word in ("input_tokens", "inputTokens"):
            found.append(_Trigger(USAGE, before=_has(rb"""usage["']?\s*[\])]?(?:\??\.|(?:\[|\.get\(|,)\s*["'])\Z""")))
        return found


_MAY_MATTER = re.compile(
    r"sys|instruction|developer|backstory|preamble|tool|schema|^parameters$|^description$|messages|msgs|histor"
    r"|^(?:user|humanmessage|message|msg|deque|desc|(?:a|de)scending|order_by|sort|lrange|inputs|__doc__|build|render|generate(?:_prompt)?|compose|assemble)$"
    r"|conversation|turns|transcript|contents|chat_?log|cache|input_?(?:tokens|data)",
    re.I,
)
