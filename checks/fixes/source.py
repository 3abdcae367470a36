"""What a fix may ask about one Python file."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import libcst as cst
from libcst import metadata

from prefixlint.core.findings import Finding


class Insertion(NamedTuple):
    line: int
    column: int
    text: str


class Source:
    def __init__(self, text: str, count_matches: Callable[[str], int]) -> None:
        self.text = text
        self._count_in_project = count_matches
        self._wrapper = metadata.MetadataWrapper(cst.parse_module(text), unsafe_skip_copy=True)
        self._spans = self._wrapper.resolve(metadata.PositionProvider)
        self._parents = self._wrapper.resolve(metadata.ParentNodeProvider)
        self._scopes = self._wrapper.resolve(metadata.ScopeProvider)

    def positions_are_exact(self, insertions: Iterable[Insertion]) -> bool:
        """Positions come from LibCST's own rendering, which drops some odd white space."""
        ours, its = self.text.split("\n"), self._wrapper.module.code.split("\n")
        return len(ours) == len(its) and all(ours[edit.line - 1] == its[edit.line - 1] for edit in insertions)

    @cached_property
    def _expressions(self) -> dict[tuple[int, int], list[cst.BaseExpression]]:
        found: dict[tuple[int, int], list[cst.BaseExpression]] = {}
        for node, span in self._spans.items():
            if isinstance(node, cst.BaseExpression):
                found.setdefault((span.start.line, span.start.column), []).append(node)
        return found

    def expressions_at(self, finding: Finding) -> list[cst.BaseExpression]:
        return self._expressions.get((finding.line, finding.column - 1), [])

    def ancestors(self, node: cst.CSTNode) -> Iterator[cst.CSTNode]:
        while node in self._parents:
            node = self._parents[node]
            yield node

    def parent(self, node: cst.CSTNode) -> cst.CSTNode:
        return self._parents[node]

    def before(self, node: cst.BaseExpression, text: str) -> Insertion:
        start = self._spans[node.lpar[0] if node.lpar else node].start
        return Insertion(start.line, start.column, text)

    def after(self, node: cst.BaseExpression, text: str) -> Insertion:
        end = self._spans[node.rpar[-1] if node.rpar else node].end
        return Insertion(end.line, end.column, text)

    def code(self, node: cst.CSTNode) -> str:
        return self._wrapper.module.code_for_node(node)

    def meaning(self, name: cst.CSTNode | str, where: cst.CSTNode) -> str:
        """The one imported or built-in thing that a name stands for, such as `json.dumps`; else empty."""
        scope = self._scopes.get(where)
        meanings = list(scope.get_qualified_names_for(name)) if scope else []
        is_known = len(meanings) == 1 and meanings[0].source != metadata.QualifiedNameSource.LOCAL
        return meanings[0].name if is_known else ""

    def callee(self, node: cst.CSTNode) -> str:
        return self.meaning(node.func, node) if isinstance(node, cst.Call) else ""

    def _assignments(self, name: cst.Name) -> list[metadata.Assignment]:
        scope = self._scopes.get(name)
        return [found for found in (scope[name.value] if scope else ()) if isinstance(found, metadata.Assignment)]

    def parameter(self, name: cst.Name) -> cst.Param | None:
        return next((found.node for found in self._assignments(name) if isinstance(found.node, cst.Param)), None)

    def values(self, name: cst.Name) -> list[cst.BaseExpression | None]:
        """What each binding of a name gives it. None stands for anything but a plain assignment."""
        values = []
        for assignment in self._assignments(name):
            holder = self.parent(assignment.node)
            holder = self.parent(holder) if isinstance(holder, cst.AssignTarget) else holder
            values.append(holder.value if isinstance(holder, cst.Assign | cst.AnnAssign) else None)
        return values

    def uses(self, name: cst.Name) -> set[cst.CSTNode]:
        return {access.node for assignment in self._assignments(name) for access in assignment.references}

    def sole_value(self, node: cst.BaseExpression) -> cst.BaseExpression:
        """The value of a name that is assigned once and read only here, so that nothing can have changed it."""
        if not isinstance(node, cst.Name) or self.uses(node) != {node} or len(values := self.values(node)) != 1:
            return node
        is_local = isinstance(self._assignments(node)[0].scope, metadata.FunctionScope)
        return (values[0] or node) if is_local or self._count_in_project(rf"\b{node.value}\b") == 2 else node

    def is_shared_parameter(self, node: cst.BaseExpression) -> bool:
        """Whether this is what a helper with several callers was given: only one of them may have the bug."""
        parameter = self.parameter(node) if isinstance(node, cst.Name) else None
        function = parameter and self.parent(self.parent(parameter))
        if not isinstance(function, cst.FunctionDef):
            return False
        return self._count_in_project(rf"(?<!def )\b{function.name.value}\(") > 1


def method_of(node: cst.CSTNode) -> str:
    return node.func.attr.value if isinstance(node, cst.Call) and isinstance(node.func, cst.Attribute) else ""
