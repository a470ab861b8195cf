"""Whatever happens in whatever order, the user misses no ending and meets none twice."""

from hypothesis import given
from hypothesis import strategies as st

from miadi_tui.backends.agents.turn import Turn
from miadi_tui.backends.terminals.seen_marks import marks_of, news

times = st.floats(1, 1e9)  # the clock may jump either way
steps = st.one_of(
    st.fixed_dictionaries(
        {"event": st.sampled_from(["prompted", "woken", "paused", "prolonged"]), "at": times}
    ),
    st.fixed_dictionaries(
        {
            "event": st.just("ended"),
            "outcome": st.sampled_from(["done", "error", "interrupted"]),
            "watched": st.booleans(),
            "at": times,
        }
    ),
    st.fixed_dictionaries({"event": st.sampled_from(["seen", "unseen"]), "end": st.integers(0, 9).map(str)}),
)
logs = st.lists(steps, max_size=10).map(lambda log: [{"end": str(at), **step} for at, step in enumerate(log)])
PROMPTED, WOKEN, PAUSED = ({"event": name} for name in ("prompted", "woken", "paused"))


def ended(outcome="done", end="new", **facts):
    return {"event": "ended", "outcome": outcome, "end": end, "at": 5, **facts}


def shown(log, state="idle"):
    ending = news(marks_of(log), Turn(), state)
    return ending and ending.end


@given(logs, st.lists(st.sampled_from([WOKEN, PAUSED]), max_size=3))
def test_the_end_of_a_turn_that_the_user_began_shows_unless_watched(log, meanwhile):
    assert shown([*log, PROMPTED, *meanwhile]) is None
    assert shown([*log, PROMPTED, *meanwhile, ended()]) == "new"
    assert shown([*log, PROMPTED, *meanwhile, ended(watched=True)]) is None


@given(logs, st.booleans())
def test_an_error_always_shows_until_the_agent_works_again(log, watched):
    log = [*log, ended("error", watched=watched)]
    assert (shown(log), shown(log, "busy"), shown([*log, WOKEN, ended(end="next")])) == ("new", None, None)


@given(logs)
def test_a_woken_turn_neither_adds_a_row_nor_hides_a_reply(log):
    log = [*log, ended(end="earlier")]
    assert shown([*log, WOKEN, ended()]) == shown(log)
    assert shown([*log, WOKEN, ended(), {"event": "prolonged"}, ended(end="again")]) == shown(log)


@given(logs)
def test_a_mark_covers_what_was_shown_and_nothing_later_and_can_be_undone(log):
    if end := shown(log):
        seen = {"event": "seen", "end": end}
        assert shown([*log, seen]) is None
        assert shown([*log, seen, {**seen, "event": "unseen"}]) == end
        assert shown([*log, PROMPTED, ended(), seen]) == "new"


@given(logs)
def test_the_clock_decides_nothing(log):
    assert shown(log) == shown([{**step, "at": 1} for step in log])
