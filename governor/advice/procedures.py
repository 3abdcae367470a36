"""What an agent needs only for one task: step-by-step procedures, long code blocks and tables, and reference."""

import re

from .outline import Block, Document, Section

_LONG = {"code": 200, "table": 500}
_LONG_REFERENCE = 350
_SHELLS = ("bash", "sh", "shell", "console", "zsh", "powershell")
_TASK = re.compile(
    r"^(?:how to|adding|add an?|creating|cutting|debugging|upgrading|updating|migrating|setting up|installing)\b"
    r"|\b(?:releas(?:e|es|ing)|deploy(?:ing|ments?)?|publishing|troubleshooting|runbook|procedure|rollback|hotfix)\b",
    re.IGNORECASE,
)
# An agent has to know these before it can tell that it needs them, so they must stay in view.
_ALWAYS = re.compile(
    r"\b(?:important|critical|always|never|must|every|before|after|rules?|principles?|guidelines?|polic(?:y|ies)"
    r"|conventions?|commit(?:s|ting)?|safety|security|forbidden|do not|don't|no)\b",
    re.IGNORECASE,
)
_EVERYDAY = re.compile(r"\b(?:commands?|build|test(?:s|ing)?|lint(?:ing)?|development|quick|workflow)\b", re.IGNORECASE)
_GUIDANCE = re.compile(
    r"\b(?:overview|about|what is|introduction|gotchas?|pitfalls?|constraints?|decisions?|style)\b", re.IGNORECASE
)
_RULE = re.compile(
    r"\b(?:must|never|always|do not|don't|should|avoid|prefer|required?|every|wrong|correct)\b", re.IGNORECASE
)
_ORDER = re.compile(
    r"\W*(?:\d+[.)]\s+)?\W*(?:run|add|create|update|open|bump|tag|push|merge|install|copy|set|start|stop|restart|wait"
    r"|register|edit|write|generate|build|deploy|publish|verify|check|confirm|delete|remove|upload|download)\b",
    re.IGNORECASE,
)


def is_procedure(document: Document, section: Section) -> bool:
    """A numbered list can also describe how the system works, so its items must be orders or its heading a task."""
    if must_stay(section):
        return False
    lists = [block.items for block in section.blocks if block.kind == "steps"]
    steps = [document.text(item) for items in lists for item in items]
    has_numbered_headings = sum(bool(re.match(r"\W*step \d", child.title, re.I)) for child in section.children) >= 3
    if _TASK.search(section.plain_title):
        has_steps = any(len(b.items) >= 3 if b.kind == "steps" else b.language in _SHELLS for b in section.all_blocks)
        return has_steps or sum(bool(re.match(r"\W*(?:step )?\d", c.title, re.I)) for c in section.children) >= 3
    if _EVERYDAY.search(section.plain_title) or any(_ALWAYS.search(child.title) for child in section.children):
        return False
    orders = sum(bool(_ORDER.match(step)) for step in steps)
    is_mostly_steps = 2 * sum(document.tokens(item) for items in lists for item in items) > document.tokens(
        section.span
    )
    return has_numbered_headings or (len(steps) >= 4 and orders >= 0.6 * len(steps) and is_mostly_steps)


def is_reference(document: Document, section: Section) -> bool:
    """A long section with many identifiers and hardly any orders describes something that can be looked up."""
    text, tokens = document.text(section.span), document.tokens(section.span)
    return (
        tokens >= _LONG_REFERENCE
        and section.level > 1
        and len(section.plain_title.split()) <= 5  # a longer heading is a sentence, and states a rule
        and not (section.children or must_stay(section) or _EVERYDAY.search(section.title))
        and not _GUIDANCE.search(_titles(section))
        and len(_RULE.findall(text)) <= tokens / 300
        and text.count("`") >= tokens / 25
    )


def must_stay(section: Section) -> bool:
    return bool(_ALWAYS.search(section.title))


def long_blocks(document: Document, section: Section) -> list[Block]:
    """The commands to build and test are needed in most sessions, however many there are."""
    titles = _titles(section)
    return [
        block
        for block in section.blocks
        if block.kind in _LONG
        and document.tokens(block.span) >= _LONG[block.kind]
        and not (_EVERYDAY.search(titles) and (block.language in _SHELLS or "command" in titles.lower()))
        and not (block.kind == "table" and must_stay(section))
    ]


def _titles(section: Section) -> str:
    """Return the section's heading and its parent's, unless that is the file's title."""
    return " ".join(each.title for each in (section, section.parent) if each and each.level > 1)
