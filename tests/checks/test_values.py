"""Values stay small, however often a walk makes the same source anew."""

from prefixlint.checks.evaluate.values import Taint, one, union
from prefixlint.checks.evidence import Evidence
from prefixlint.checks.index.trails import Place, Step


def test_a_large_union_keeps_one_taint_for_each_source_and_way():
    here, there = (Step(Place(None, 0, at), "this set has no fixed order") for at in (1, 2))
    copies = [one(Taint("order", here)) for _ in range(100)]
    others = [
        one(Taint("order", there)),
        one(Taint("key-order", here)),
        one(Taint("order", here), here.doubted(Evidence.FALLBACK, "")),
    ]
    assert union(copies + others) == sum([copies[0], *others], ())
