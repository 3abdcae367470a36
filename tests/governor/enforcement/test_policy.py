import pytest
from prefixlint.governor.dormancy import policy
from prefixlint.governor.dormancy.clock import DAY_MS
from prefixlint.governor.settings import Settings


@pytest.mark.parametrize(("idle", "factor"), [(29, 5.05), (30, 5.5), (31, 5.95), (60, 9.98), (0, 1.02)])
def test_tax_curve(idle, factor):
    assert policy.tax(1000, idle, 1, Settings()) == pytest.approx(factor * 1000, abs=5)


def test_a_steep_curve_does_not_overflow():
    steep = Settings(decay_steepness=1e6)
    assert [policy.tax(100, idle, 1, steep) for idle in (0, 90)] == [100, 1000]


@pytest.mark.parametrize(("idle", "sessions", "dormant"), [(30, 10, False), (31, 10, True), (90, 9, False)])
def test_dormancy_needs_idle_days_and_sessions(idle, sessions, dormant):
    assert policy.is_dormant(idle, sessions, Settings()) is dormant


@pytest.mark.parametrize(("days", "weight"), [([0, 1, 2], 1), ([0, 2, 4, 6], 0.5), ([0, 3, 6, 9], 1), ([], 1)])
def test_more_than_three_wakes_in_a_week_halve_the_weight(days, weight):
    assert policy.wake_weight(day * DAY_MS for day in days) == weight


@pytest.mark.parametrize(
    ("budget", "evicted"),
    [
        (9000, ["heavy"]),
        (1600, ["heavy"]),
        (1599, ["heavy", "b"]),
        (1299, ["heavy", "b", "a"]),
        (0, ["heavy", "b", "a", "c"]),
    ],
)
def test_light_items_go_only_while_over_budget_highest_tax_first(budget, evicted):
    tokens = {"a": 200, "heavy": 2000, "b": 300, "c": 100}
    taxes = {name: count * 10 for name, count in tokens.items()}

    def floor_without(ids):
        return 1000 + sum(count for name, count in tokens.items() if name not in ids)

    assert policy.choose_evicted(taxes, floor_without, Settings(token_budget=budget)) == evicted
