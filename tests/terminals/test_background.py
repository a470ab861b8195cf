"""Claude Code in the background and in a team, on files recorded from 2.1.358."""

import json
import os
import time
from pathlib import Path

import pytest

from miadi_tui.backends.agents import capture_paths, resume_command
from miadi_tui.backends.agents.binding_line import BindingLine
from miadi_tui.backends.agents.bindings import Bindings
from miadi_tui.backends.doctor import agent_checks
from miadi_tui.backends.platform import clock, jsonl, processes
from miadi_tui.backends.restore import interruptions
from miadi_tui.backends.terminals import prompting, restore_state, source
from miadi_tui.backends.terminals.source import TerminalsSource
from miadi_tui.demo import panes
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import wait_for
from tests.support import REPOSITORY
from tests.support import terminals as lab

RECORDED = json.loads((REPOSITORY / "tests/recordings/background.json").read_text())
JOB, MOVED = RECORDED["job"]["jobId"], RECORDED["job"]["sessionId"]


def keep(sandbox, name, record):
    (path := Path(sandbox.env["CLAUDE_CONFIG_DIR"], name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(record))


def described(sandbox, pid, record, **changes):
    own = {"pid": pid, "procStart": processes.find(pid).started, "cwd": str(sandbox.home)}
    keep(sandbox, f"sessions/{pid}.json", record | own | changes)


def job(sandbox, **changes):
    process = sandbox.start("sleep", "600")
    described(sandbox, process.pid, RECORDED["job"], **changes)
    return process


def parked(sandbox):
    agent = StandIn(sandbox, *lab.CAPTURED, "--model", "sonnet")
    moved = {"type": "continued-in", "timestamp": clock.iso(), "continuedInSessionId": MOVED}
    jsonl.append(panes.transcript(sandbox, agent.session_id, sandbox.home), moved)
    line = BindingLine(clock.iso(time.time() + 1), "session.start", "fork", "claude", MOVED)
    jsonl.append(capture_paths.bindings_path(), line.stored())
    keep(sandbox, f"jobs/{JOB}/state.json", RECORDED["job_state"] | {"movedFromSessionId": agent.session_id})
    described(sandbox, agent.pid, {"sessionId": agent.session_id, "status": "idle", "parkedJobId": JOB})
    return agent


def test_a_pane_has_its_jobs_state_and_is_never_idle_without_it(sandbox):
    agent, running = parked(sandbox), job(sandbox, status="waiting", waitingFor="permission prompt")
    job(sandbox, spare=True, jobId="0", sessionId="spare")
    (need,) = (snapshot := TerminalsSource().read()).needs
    assert snapshot.terminals == [need.item] and need.dialog_in == MOVED
    assert (need.item.address, need.item.pid, need.item.viewer.pid) == ("lab:0.0", running.pid, agent.pid)
    running.kill()
    lab.gone(running.pid)
    (left,) = lab.terminals().values()
    assert left.state == "unknown" and "does not run there now" in left.evidence


def test_text_is_typed_only_while_the_pane_shows_its_chat(sandbox):
    agent, running = parked(sandbox), job(sandbox)
    with pytest.raises(prompting.NotTyped, match="does not show it"):
        prompting.send(lab.terminals()["lab:0.0"], "hello")
    described(sandbox, running.pid, RECORDED["job"], unwatched=False)
    mine = lab.terminals()["lab:0.0"]
    assert prompting.reach(mine).pane_id == agent.pane
    job(sandbox, unwatched=False, jobId="0", sessionId="other", name="another task")
    sandbox.tmux("select-pane", "-t", agent.pane, "-T", "another task")
    with pytest.raises(prompting.NotTyped, match="another background session"):
        prompting.send(mine, "hello")
    described(sandbox, running.pid, RECORDED["job"])
    assert {at: each.session_id for at, each in lab.terminals().items()} == {
        "lab:0.0": "other",
        "the background": MOVED,
    }


def test_a_moved_conversation_is_attached_to_or_resumed_where_its_turns_are(sandbox):
    def command():
        run, *_ = Bindings().read(capture_paths.bindings_path())
        return resume_command.launch(run, shared=False).command

    agent, running = parked(sandbox), job(sandbox)
    assert command().endswith(f"claude attach {JOB}")
    running.kill()
    lab.gone(running.pid)
    assert command().endswith(f"--resume {agent.session_id}")  # it took no prompt there
    jsonl.append(panes.transcript(sandbox, MOVED, sandbox.home), {"type": "user"})
    assert command().endswith(f"--resume {MOVED}") and "sonnet" in command()


def attached(sandbox):
    """A pane that shows the recorded job, as `claude attach` does."""
    keep(sandbox, f"jobs/{JOB}/state.json", RECORDED["job_state"])
    jsonl.append(panes.transcript(sandbox, MOVED, sandbox.home), {"type": "user"})
    (sandbox.home / "attach").write_text("read line")
    pane = lab.prompted(sandbox, "lab", sandbox.home)
    lab.type_in(sandbox, pane, f"bash -c 'exec -a claude sh attach {JOB}'", enter=True)
    return wait_for(lambda: next((each for each in lab.terminals().values() if each.viewer), None))


def test_an_attached_pane_is_bound_once_and_outlives_a_crash(sandbox):
    running = job(sandbox, unwatched=False)
    attached(sandbox)
    source.witness()
    own = BindingLine(clock.iso(), "session.start", "resume", "claude", MOVED, pid=running.pid)
    jsonl.append(capture_paths.bindings_path(), own.stored())  # the job's hook may be the later one
    source.witness()
    assert len(jsonl.read(capture_paths.bindings_path())) == 2
    lab.power_cut(sandbox)
    assert [(each.address, each.session_id) for each in TerminalsSource().read().lost] == []  # it still runs
    (run,) = Bindings().read(capture_paths.bindings_path())
    assert resume_command.launch(run, shared=False).command.endswith(f"claude attach {JOB}")
    running.kill()
    lab.gone(running.pid)
    assert [(each.address, each.session_id) for each in TerminalsSource().read().lost] == [("lab:0.0", MOVED)]
    assert resume_command.launch(run, shared=False).command.endswith(f"--resume {MOVED}")


def test_leaving_an_attached_pane_loses_nothing_and_spares_the_next(sandbox, monkeypatch):
    monkeypatch.setattr(restore_state, "OUTLIVED", 0)
    job(sandbox, unwatched=False)
    first = attached(sandbox)
    source.witness()
    sandbox.tmux("send-keys", "-t", first.pane.pane_id, "Enter")
    lab.gone(first.viewer.pid)
    assert lab.terminals()["lab:0.0"].state == "exited"
    attached(sandbox)
    source.witness()
    source.witness()
    runs = Bindings().read(capture_paths.bindings_path())
    assert [restore_state.read().died(run) for run in runs] == [True, False]


def test_a_crash_of_tmux_cuts_off_no_turn_in_the_background(sandbox):
    parked(sandbox)
    running = job(sandbox, status="busy")
    jsonl.append(panes.transcript(sandbox, MOVED, sandbox.home), RECORDED["lead_transcript"][0])
    run, *_ = Bindings().read(capture_paths.bindings_path())
    assert interruptions.describe(run) == ""
    running.kill()
    lab.gone(running.pid)
    assert interruptions.describe(run) == "It was at work: form a team"


def test_agents_without_a_pane_are_listed_and_queued_with_no_tmux_server(sandbox):
    job(sandbox, status="waiting")
    job(sandbox, kind="interactive", sessionId="outside")
    job(sandbox, kind="interactive", sessionId="printing", entrypoint="sdk-cli")
    snapshot = TerminalsSource().read()
    assert {each.address: each.state for each in snapshot.terminals} == {
        "the background": "waiting",
        "another terminal": "idle",
    }
    assert [need.item.session_id for need in snapshot.needs] == [MOVED]
    lab.prompted(sandbox, "lab")
    for flags, listed in (((), 1), (("--all",), 3)):
        assert (
            len(json.loads(sandbox.run("miadi-console", "terminals", "list", "--json", *flags).stdout))
            == listed
        )


def team(sandbox, lead=0, **changes):
    first, member = RECORDED["team"]["members"]
    members = [first, member | {"cwd": str(sandbox.home), "joinedAt": 0} | changes]
    process = {"pid": lead, "procStart": processes.find(lead).started} if lead else {}
    keep(sandbox, "teams/plot/config.json", RECORDED["team"] | {"members": members, "leadProcess": process})


def test_a_lead_is_idle_whenever_its_transcript_ends_a_turn(sandbox):
    lead, states = sandbox.start("sleep", "600"), []
    described(sandbox, lead.pid, RECORDED["lead"], promptedAt=0)
    team(sandbox, lead.pid)
    escape = {
        "type": "user",
        "timestamp": clock.iso(),
        "message": {"content": "[Request interrupted by user]"},
    }
    for record in (*RECORDED["lead_transcript"], RECORDED["lead_transcript"][0], escape):
        jsonl.append(panes.transcript(sandbox, RECORDED["lead"]["sessionId"], sandbox.home), record)
        states += [each.state for each in lab.terminals().values()]
    assert states == ["busy", "busy", "busy", "idle", "busy", "idle", "busy", "idle"]


@pytest.mark.parametrize(
    ("above", "typed", "hint", "state"),
    [
        ("✻ Doodling…", "x", "", "busy"),
        ("● The first words", "", " · esc to interrupt", "busy"),
        ("● The team is at work.", "ponder", "", "idle"),
        ("● The team is at work.", "", " · ? for shortcuts ·…", "idle"),
    ],
)
def test_only_its_screen_tells_that_a_leads_prompt_was_taken_back(sandbox, above, typed, hint, state):
    rows = [above, "─" * 40, f"❯\xa0{typed}\x1b7", "─" * 40, f"  ⏸ manual mode on{hint}\x1b8"]
    (drawn := sandbox.home / "screen").write_text("\n".join(rows))
    started = ("new-session", "-dP", "-F", "#{pane_id} #{pane_pid}", f"cat {drawn}; exec sleep 600")
    pane, pid = sandbox.tmux(*started).split()
    wait_for(lambda: "manual" in lab.screen(sandbox, pane))
    described(sandbox, int(pid), RECORDED["lead"], promptedAt=(time.time() - 5) * 1000)
    team(sandbox, int(pid))
    assert [(each.role, each.state) for each in lab.terminals().values()] == [("lead", state)]


def test_a_teammate_has_its_name_its_state_and_its_words(sandbox):
    program = sandbox.program("claude.exe", "sleep 600")
    for record in RECORDED["teammate_transcript"]:
        jsonl.append(panes.transcript(sandbox, "diggers", sandbox.home), record | {"teamName": "plot"})
    team(sandbox, isActive=True)
    sandbox.tmux("new-session", "-d", "sh", "-c", f"{program} --agent-name digger --team-name plot; :")
    (found,) = wait_for(lambda: [each for each in lab.terminals().values() if each.state])
    assert (found.label, found.state, found.session_id) == ("digger", "busy", "diggers")
    team(sandbox, isActive=False)
    (found,) = lab.terminals().values()
    assert (found.state, found.turn.last_message) == ("idle", "Beds are dug.")
    team(sandbox, name="another")
    assert [each.state for each in lab.terminals().values()] == ["unknown"]


def test_in_a_team_a_turn_that_no_prompt_began_is_no_news(sandbox):
    def news():
        return [need.item.turn.last_message for need in TerminalsSource().read().needs]

    agent = StandIn(sandbox, *lab.CAPTURED, env={"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1"})
    agent.tell("/finish For a teammate")
    assert news() == []
    for prompt in ("<task-notification>", "Go on"):
        agent.fire("UserPromptSubmit", prompt=prompt)
        agent.tell(f"/finish After {prompt}")
        agent.tell("/finish For a teammate")
        assert news() == [f"After {prompt}"]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ('{"sessionId": "a", "sta', "does not read"),
        ('{"session": {"id": "a"}, "status": "idle"}', "does not read"),
        ('{"sessionId": "a", "status": "dozing"}', "says dozing"),
    ],
)
def test_a_session_file_that_cannot_be_read_is_unknown_with_the_reason(sandbox, content, reason):
    agent = StandIn(sandbox)
    Path(os.environ["CLAUDE_CONFIG_DIR"], f"sessions/{agent.pid}.json").write_text(content)
    (found,) = lab.terminals().values()
    assert (found.state, found.pid) == ("unknown", agent.pid) and reason in found.evidence


@pytest.mark.parametrize(("version", "warned"), [("2.1.99", False), ("2.1.358", False), ("2.10.0", True)])
def test_doctor_names_a_newer_claude_code(sandbox, version, warned):
    sandbox.program("claude", f"echo '{version} (Claude Code)'")
    found = [each.evidence for each in agent_checks.claude_version()]
    assert [f"Claude Code {version} is newer" in each for each in found] == [True] * warned
