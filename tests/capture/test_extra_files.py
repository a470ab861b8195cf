import json
import re

import yaml

from miadi_tui.demo.sandbox import wait_for
from tests.support.capture import causes, said
from tests.support.redact import Inventor

REFUSED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def document(path):
    _, header, body = path.read_text().split("---\n", 2)
    return yaml.safe_load(header), body


def test_proposals_of_one_name_are_all_kept_with_the_latest_under_it(session):
    for folder in ("north", "south", "east"):
        session.tool("Write", file_path=f"/garden/{folder}/plan.md", content=f"{folder}\n\n")
    session.tool("Write", file_path="/garden/empty.md", content="")
    assert contents(session.folder / "proposed") == {
        "plan~1.md": "north",
        "plan~2.md": "south",
        "plan.md": "east",
    }


def test_an_edit_is_proposed_as_two_blocks_that_its_text_cannot_close(session):
    session.tool("Edit", file_path="/garden/a.md", old_string="beans", new_string="```\npeas\n```")
    text = (session.folder / "proposed/a.md.proposed.md").read_text()
    assert text.startswith("# ")
    assert re.findall(r"``````\n(.*?)\n``````", text, re.S) == ["beans", "```\npeas\n```"]


def test_env_files_and_odd_names_are_not_proposed(session):
    for path in ("/a/.env", "/a/.env.local", "/a/prod.env", "/a/..", "/a/", ""):
        session.tool("Write", file_path=path, content="REGION=north")
    session.tool("Write", file_path="/a/" + "é" * 300, content="long")
    assert (list(contents(session.folder / "proposed").values()), causes()) == (["long"], [])


def test_plans_of_one_minute_are_all_kept(session):
    for plan in ("Sow", "Water"):
        session.tool("ExitPlanMode", plan=plan)
    plans = contents(session.folder / "plans")
    assert sorted(plans.values()) == ["Sow\n", "Water\n"]
    assert all(re.fullmatch(r"session_s-1_\d{10}(-2)?\.md", name) for name in plans)
    assert "plan-insight.sh is missing" in (session.folder / "trace.log").read_text()


def test_an_accepted_plan_has_front_matter(session):
    session.tool("ExitPlanMode", "PostToolUse", {"plan": "Sow", "isAgent": False})
    header, body = document(*session.folder.glob("plans/session_s-1_*_accepted.md"))
    assert list(header) == ["session_id", "timestamp", "permission_mode", "is_agent"]
    assert (header["permission_mode"], header["is_agent"], body) == ("unknown", "unknown", "\nSow\n")


def test_plan_insight_runs_behind_the_hook_and_its_output_is_redacted(session, sandbox):
    token, gate = Inventor().token(), sandbox.root / "gate"
    script = sandbox.program(
        "insight", f'until [ -e {gate} ]; do sleep 0.05; done; cat "$1"; echo {token} >&2'
    )
    session.tool("ExitPlanMode", env={"MIADI_PLAN_INSIGHT_SCRIPT": str(script)}, plan="Sow")
    gate.touch()  # the hook returned, pipes closed, while the script still waited
    trace = session.folder / "trace.log"
    wait_for(lambda: trace.exists() and "finished" in trace.read_text())
    assert (session.folder / "miette_carriage.log").read_text() == "Sow\n[redacted]\n"


def test_a_failing_plan_insight_is_recorded(session, sandbox):
    session.tool(
        "ExitPlanMode",
        env={"MIADI_PLAN_INSIGHT_SCRIPT": str(sandbox.program("insight", "exit 3"))},
        plan="Sow",
    )
    assert "exit status 3" in wait_for(causes)[0]


def test_a_subagent_leaves_its_launch_prompt_and_output(session):
    response = {"agentId": "a1", "status": "async_launched", "outputFile": "/out/a1"}
    session.tool("Agent", "PostToolUse", response, description="Count: rows\n---", prompt="Count the rows.")
    session.fire("SubagentStop", agent_id="a1", agent_type="Explore", last_assistant_message="Three.")
    launch = json.loads((session.folder / "agents/a1.launch.json").read_text())
    assert launch.pop("launched_at").endswith("Z")
    assert launch == {
        "agent_id": "a1",
        "description": "Count: rows\n---",
        "prompt": "Count the rows.",
        "subagent_type": "unknown",
        "run_in_background": False,
        "status": "async_launched",
        "output_file": "/out/a1",
        "cwd": str(session.sandbox.home),
    }
    header, body = document(session.folder / "agents/a1.output.md")
    assert list(header) == [
        "agent_id",
        "agent_type",
        "description",
        "completed_at",
        "session_id",
        "transcript",
    ]
    assert (header["description"], body) == ("Count: rows\n---", "\nThree.\n")
    assert (session.folder / "agents/a1.prompt.txt").read_text() == "Count the rows.\n"


def test_an_agent_id_cannot_pick_a_path(session, sandbox):
    session.tool("Agent", "PostToolUse", {"agentId": "../../../out"}, prompt="p")
    session.fire("SubagentStop", agent_id="../../../out", last_assistant_message="m")
    assert list(sandbox.root.rglob("out.*")) == []
    assert len(causes()) == 2
    assert len(session.log("SubagentStop")) == 1


def call(number):
    block = {"type": "tool_use", "id": f"t{number}", "name": "Bash", "input": {"command": f"step {number}"}}
    return {"type": "assistant", "message": {"content": [block]}}


def result(number, content, *more, error=False):
    return said(
        [{"type": "tool_result", "tool_use_id": f"t{number}", "content": content, "is_error": error}, *more]
    )


def test_what_the_person_said_to_a_tool_call_is_filed_once(session):
    followup = {"type": "text", "text": "Then water them."}
    session.transcribe(
        call(1), result(1, REFUSED + "Use peas.", error=True), call(2), result(2, "ok", followup)
    )
    for prompt in ("one", "two"):
        session.fire("UserPromptSubmit", prompt=prompt)
    (refusal,), (acceptance,) = session.log("CorrectiveFeedback"), session.log("AcceptedRedirection")
    assert refusal.pop("timestamp")
    assert refusal == {
        "session_id": "s-1",
        "hook_event_name": "CorrectiveFeedback",
        "rejected_tool_use_id": "t1",
        "rejected_tool_name": "Bash",
        "rejected_tool_input": {"command": "step 1"},
        "user_feedback_message": "Use peas.",
        "rejection_timestamp": "2027-01-02T07:20:51.274Z",
    }
    assert (acceptance["accepted_tool_use_id"], acceptance["followup_instruction"]) == (
        "t2",
        "Then water them.",
    )
    inputs = [(line["prompt"], line.get("source")) for line in session.log("user_inputs")]
    assert inputs == [("one", None), ("Then water them.", "accepted_redirection"), ("two", None)]


def test_guard_refusals_and_tool_errors_are_nobodys_feedback(session):
    guard = f"PreToolUse:Bash hook error: [launch]: {session.tool('Bash', command='git add .').stderr}\nmore"
    session.transcribe(result(1, guard, error=True), result(2, "Exit code 1\nno such file", error=True))
    session.fire("UserPromptSubmit", prompt="go on")
    assert list(session.folder.glob("*CorrectiveFeedback*")) == []


def test_plan_insight_is_left_to_the_kits_plugin_where_that_is_on(session, sandbox):
    settings = sandbox.home / ".claude/settings.json"
    settings.parent.mkdir(exist_ok=True)
    for on, traced in (("true", "is left to the plugin"), ("false", "is missing")):
        settings.write_text(f'{{"enabledPlugins": {{"miette-plan-insight@kit": {on}}}}}')
        session.tool("ExitPlanMode", plan="Sow")
        assert traced in (session.folder / "trace.log").read_text().splitlines()[-1]
