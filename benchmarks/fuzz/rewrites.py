"""Rewrites of a Python project that keep its meaning, and so must keep the lint's verdict."""

import ast
import builtins
import io
import tokenize
from collections.abc import Callable, Iterator
from itertools import accumulate
from pathlib import PurePosixPath
from random import Random

Files = dict[str, str]
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_BOUND_TO_PLACE = (ast.Await, ast.Yield, ast.YieldFrom, ast.NamedExpr, ast.Lambda, ast.comprehension)
_TIGHT = {"=", "+=", "+", "%", ",", ":", "=="}
_READS_ITS_FRAME = {"super", "locals", "vars", "globals", "__file__", "__name__"}


def reformatted(files: Files, random: Random) -> Files:
    """Other quotes, spaces, line breaks and indents, with comments in new places."""
    return files | {path: _laid_out(ast.unparse(tree) + "\n", random) for path, tree in _trees(files).items()}


def _laid_out(text: str, random: Random) -> str:
    indent, is_tight, is_wrapped = random.choice(("\t", "  ", "        ")), random.random() < 0.5, random.random() < 0.5
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    out, end, level, brackets, strings, last = "", 0, 0, 0, 0, "\n"
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        kind = tokenize.tok_name[token.type]
        level += (kind == "INDENT") - (kind == "DEDENT")
        if kind in ("INDENT", "DEDENT", "NL", "ENDMARKER"):
            continue
        start, stop = (starts[row - 1] + column for row, column in (token.start, token.end))
        gap, word = text[end:start], text[start:stop]
        if strings:  # newer tokenizers go into f-strings
            pass
        elif last == "\n":
            gap = indent * level
        elif kind == "NEWLINE":
            gap = random.choice(("", "\n", "  # it's (fine", "\n# def f():"))
        elif is_wrapped and brackets and (last in ("(", "[", "{", ",") or word in (")", "]", "}")):
            gap = "\n" + indent * (level + brackets)
        elif is_tight and _TIGHT & {last, word}:
            gap = ""
        strings += kind.endswith("STRING_START") - kind.endswith("STRING_END")
        if kind == "OP":
            brackets += (word in "([{") - (word in ")]}")
        out, end, last = out + gap + word, stop, word
    return out


def with_locals_renamed(files: Files, random: Random) -> Files:
    trees = _trees(files)
    for tree in trees.values():
        for function in _outer_functions(tree):
            names = {name: f"local_{random.randrange(10**6)}" for name in sorted(_plain_locals(function))}
            for node in ast.walk(function):
                if isinstance(node, ast.Name):
                    node.id = names.get(node.id, node.id)
    return files | {path: ast.unparse(tree) + "\n" for path, tree in trees.items()}


def with_expression_moved(files: Files, random: Random) -> Files:
    """One expression becomes a function of its variables, in a new file beside its own."""
    trees = _trees(files)
    choices = [(path, node) for path, tree in trees.items() for node in _movable(tree)]
    if not choices:
        return files
    path, moved = random.choice(choices)
    tree = trees[path]
    imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    imported = {(alias.asname or alias.name).partition(".")[0] for node in imports for alias in node.names}
    stored = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    stored |= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    read = {node.id for node in ast.walk(moved) if isinstance(node, ast.Name)}
    call = f"moved({', '.join(sorted(read - ((imported | set(dir(builtins))) - stored)))})"
    is_statement = any(isinstance(node, ast.Expr) and node.value is moved for node in ast.walk(tree))
    body = ("" if is_statement else "return ") + ast.unparse(moved)
    helper = "\n".join([*map(ast.unparse, imports), f"def {call}:\n    {body}\n"])

    class Replace(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            return ast.parse(call, mode="eval").body if node is moved else self.generic_visit(node)

    place = PurePosixPath(path).with_name("extracted.py")
    caller = f"from {'.' if len(place.parts) > 1 else ''}extracted import moved\n{ast.unparse(Replace().visit(tree))}\n"
    return files | {path: caller, str(place): helper}


REWRITES: dict[str, Callable[[Files, Random], Files]] = {
    "reformat": reformatted,
    "rename": with_locals_renamed,
    "move": with_expression_moved,
}


def _trees(files: Files) -> dict[str, ast.Module]:
    return {path: ast.parse(text) for path, text in files.items() if path.endswith(".py")}


def _outer_functions(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        yield from [child] if isinstance(child, _FUNCTIONS) else _outer_functions(child)


def _plain_locals(function: ast.AST) -> set[str]:
    """Variables that only `Name` nodes spell: no parameter, global or class member."""
    nodes = list(ast.walk(function))
    if any(isinstance(node, ast.ClassDef) or getattr(node, "id", "") in _READS_ITS_FRAME - {"super"} for node in nodes):
        return set()
    stored = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    declared = {name for node in nodes if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names}
    return stored - declared - {node.arg for node in nodes if isinstance(node, ast.arg)}


def _movable(node: ast.AST) -> Iterator[ast.expr]:
    """Calls, text, sums and displays that are read as values."""
    for field, value in ast.iter_fields(node):
        if field in ("annotation", "returns", "decorator_list", "bases", "format_spec"):
            continue
        for child in value if isinstance(value, list) else [value]:
            if not isinstance(child, ast.AST):
                continue
            is_value = isinstance(child, ast.Call | ast.JoinedStr | ast.BinOp | ast.Dict | ast.Set | ast.IfExp)
            if is_value and not any(
                isinstance(part, _BOUND_TO_PLACE) or getattr(part, "id", "") in _READS_ITS_FRAME
                for part in ast.walk(child)
            ):
                yield child
            yield from _movable(child)
