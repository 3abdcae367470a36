from collections import Counter
from math import inf
from types import SimpleNamespace

from prefixlint.checks.flow.render import render
from prefixlint.checks.flow.values import Const, Rec, one
from prefixlint.checks.flow.walk import Walk
from prefixlint.checks.models import Models


def nested(levels):
    return one(Rec({"inner": lambda: nested(levels - 1)})) if levels else one(Const("leaf"))


def rendered(levels):
    walk = Walk(SimpleNamespace(cuts=Counter()), Models.of("python"))
    return render(walk, nested(levels)).size, walk.project.cuts


def test_a_mapping_with_no_last_level_is_cut_and_counted():
    assert rendered(inf) == (inf, {"nesting": 1})


def test_a_deep_mapping_is_read_whole():
    assert rendered(20) == (20 * len("inner") + len("leaf"), {})
