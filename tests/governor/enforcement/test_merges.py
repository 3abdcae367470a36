"""Seeded property tests: evidence adds up to the same, in whatever order it arrives."""

import datetime

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from prefixlint.governor.dormancy import clock
from prefixlint.governor.dormancy.contribution import Contribution, Idleness
from prefixlint.governor.dormancy.history import History
from prefixlint.governor.dormancy.ledger import CLAUDE_CODE, Ledger
from prefixlint.governor.dormancy.team import add_teammates, read_teammates

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=80, suppress_health_check=list(HealthCheck)
)
ids = st.sampled_from(["skill:a", "agent:b", "manifest:c"])
idleness = st.builds(Idleness, st.booleans(), st.integers(0, 6), st.integers(0, 10), st.sampled_from([0.5, 1.0]))
dates = st.dates(datetime.date(2020, 1, 1), datetime.date(2020, 1, 6))
contributions = st.builds(Contribution, st.just(1), dates, st.dictionaries(ids, idleness))
times = st.integers(1, 50).map(lambda days: clock.now() - days * clock.DAY_MS)
events = st.one_of(
    st.tuples(st.just(Ledger.add_use), ids, times, st.lists(st.sampled_from("pqrst"), max_size=2, unique=True)),
    st.tuples(st.just(Ledger.add_wake), ids, times),
    st.tuples(st.just(Ledger.add_session), st.just(CLAUDE_CODE), st.integers(1, 9)),
    st.tuples(st.just(Ledger.add_installed), ids, st.integers(1, 9)),
    st.tuples(st.just(add_teammates), st.dictionaries(st.sampled_from("xy"), contributions)),
)


@seeded
@given(contributions, contributions, contributions)
def test_merging_contributions_commutes_associates_and_repeats(a, b, c):
    assert a.merge(b) == b.merge(a)
    assert a.merge(b).merge(c) == a.merge(b.merge(c))
    assert a.merge(a) == a


@seeded
@given(st.lists(events, max_size=15).flatmap(lambda drawn: st.tuples(st.just(drawn), st.permutations(drawn))))
def test_a_ledger_does_not_depend_on_the_order_of_what_it_is_told(tmp_path, orders):
    def outcome(order):
        with Ledger(tmp_path, scratch=True) as ledger, ledger.transaction():
            for add, *arguments in order:
                add(ledger, *arguments)
            history = History.read(ledger)
            for wakes in history.wakes.values():
                wakes.sort()
            return sorted(ledger.db.execute("SELECT * FROM plugin_usage")), history, read_teammates(ledger)

    assert outcome(orders[0]) == outcome(orders[1])
