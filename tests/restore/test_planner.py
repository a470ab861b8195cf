from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from miadi_tui.backends.agents.bindings import PaneAddress, Run
from miadi_tui.backends.agents.resume_command import ResumeCommand
from miadi_tui.backends.platform.tmux import Pane, Server
from miadi_tui.backends.restore import planner
from miadi_tui.backends.restore.planner import Candidate, Survey, SurveyedPane
from miadi_tui.backends.terminals import crashes

SERVER = Server("/s", 1, 10**6)
thorough = settings(max_examples=300, deadline=None, database=None, suppress_health_check=list(HealthCheck))
names = st.sampled_from("abcdefgh")
addresses = st.tuples(st.sampled_from(["lab", "loom"]), st.integers(0, 2), st.integers(0, 1))
launches = st.sampled_from(
    [ResumeCommand("go")] * 4
    + [ResumeCommand("go [redacted]"), ResumeCommand("go", doubt="sh"), ResumeCommand(refusal="gone")]
)


def _candidate(name, address, running, launch, active):
    return Candidate(Run(name, 0, active, place=PaneAddress("/s", *address, "")), running, launch, active)


def _surveyed(address, noted, taken, obstacle):
    return SurveyedPane(
        Pane(SERVER, f"%{address}", *address, "$0", 1, "sh", "/", "", ""), noted, taken, obstacle
    )


candidates = st.lists(st.builds(_candidate, names, addresses, st.booleans(), launches, st.integers(0, 99)))
surveyed_panes = st.builds(
    _surveyed, addresses, st.just("") | names, st.booleans(), st.sampled_from(["", "", "busy"])
)
hosts = st.builds(
    Survey,
    st.lists(surveyed_panes, unique_by=lambda surveyed: surveyed.pane),
    st.dictionaries(names, st.just("live"), max_size=2),
    st.integers(0, 5),
)


@seed(7)
@thorough
@given(candidates, hosts, st.booleans(), st.booleans())
def test_any_plan_is_safe_complete_and_in_order(candidates, host, recreate, aside):
    steps = planner.plan(candidates, host, recreate=recreate, aside=aside)
    assert sorted(step.session_id for step in steps) == sorted({each.run.session_id for each in candidates})
    used = [step.pane for step in steps if step.pane]
    assert len(used) == len(set(used))
    open_panes = {surveyed.pane for surveyed in host.panes if not surveyed.taken and not surveyed.obstacle}
    launched, typed = ([step for step in steps if step.action == action] for action in ("relaunch", "type"))
    for step in launched + typed:
        assert step.candidate.running and step.candidate.launch == ResumeCommand("go")
        assert step.session_id not in host.settled
        assert (step.pane in open_panes) != bool(step.create)
    assert len(launched) == min(host.room, len(launched + typed))
    ages = [step.candidate.active for step in typed + launched]
    assert ages == sorted(ages)
    assert recreate or not planner.missing_sessions(steps)
    for step in steps:
        owed = (
            step.candidate.running
            and not step.candidate.launch.refusal
            and step.session_id not in host.settled
        )
        assert step.action != "skip" or (step.reason and not (owed and recreate and aside))
    live = dict(host.settled) | {step.session_id: "live" for step in launched}
    again = planner.plan(candidates, host._replace(settled=live), recreate=recreate, aside=aside)
    assert not live.keys() & {step.session_id for step in again if step.action != "skip"}


fates = st.lists(st.sampled_from(["running", "exit", "closed", "replaced"]), min_size=1, max_size=8)


@seed(7)
@thorough
@given(st.lists(st.tuples(fates, st.sampled_from(["", "crash"])), min_size=1, max_size=4))
def test_crashes_in_quick_succession_lose_nobody_and_revive_nobody(lives):
    runs, owed = [], set()
    for life, (agents, death) in enumerate(lives):
        start = SERVER.started - 1000 * (len(lives) - life)
        for index, fate in enumerate(agents):
            name, began = f"{life}-{index}", start + 10 * index
            if index == 0 and owed:  # one of the last crash's agents had been brought back
                name = min(owed)
            owed = owed | {name} if fate == "running" else owed - {name}
            ending = death if fate == "running" else fate
            at = {"": began, "crash": start + 500}.get(ending, began + 5)
            runs.append(
                Run(name, began, at, ending, PaneAddress("/s", "lab", index, 0, f"%{index}", 2, start))
            )
    evidence = crashes.Evidence(runs, "/s", SERVER)
    chain = crashes.unsettled(crashes.crashes(evidence), evidence, SERVER.started)
    assert sorted(run.session_id for crash in chain for run in crash.running) == sorted(owed)
