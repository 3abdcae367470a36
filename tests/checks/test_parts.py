from math import inf

from prefixlint.checks.evaluate.values import Const, Rec, Unknown, one
from prefixlint.checks.evaluate.walk import OUT_OF_BUDGET, Walk
from prefixlint.checks.models import Models
from prefixlint.checks.rates.sources import semantics
from prefixlint.checks.requests.parts import measure, parts_of


def nested(levels):
    return one(Rec({"inner": lambda: nested(levels - 1)})) if levels else one(Const("leaf"))


def rendered(levels):
    walk, value = Walk(None, Models.of("python"), semantics()), nested(levels)
    unknown = [part.atom.reason for part in parts_of(walk, value) if isinstance(part.atom, Unknown)]
    return measure(walk, value).size, unknown


def test_a_mapping_with_no_last_level_ends_in_an_unknown_part():
    assert rendered(inf) == (inf, [OUT_OF_BUDGET])


def test_a_deep_mapping_is_read_whole():
    assert rendered(20) == (20 * len("inner") + len("leaf"), [])
