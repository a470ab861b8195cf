import re

import pytest

from miadi_tui.backends.agents import registry
from miadi_tui.backends.agents.binding_line import BindingLine
from miadi_tui.backends.agents.kind import Said
from miadi_tui.backends.platform import jsonl, processes, tmux
from miadi_tui.backends.restore import restore_plan
from miadi_tui.backends.terminals import prompting, shell_prompt
from tests.support import REPOSITORY
from tests.support.diary import he, queued, reply, tool, transcript
from tests.support.terminals import past, prompted, settings, terminals


@pytest.fixture
def wren(sandbox, monkeypatch):
    """The kind that ARCHITECTURE.md's recipe makes."""
    recipe = re.search(
        r"# backends/agents/wren.py\n(.*?)```", (REPOSITORY / "ARCHITECTURE.md").read_text(), re.S
    )
    exec(recipe[1], made := {})
    monkeypatch.setitem(registry.KINDS, "wren", kind := made["Wren"]("wren"))
    return kind


def test_a_new_kind_is_listed_with_its_state_and_takes_no_text_without_an_input_box(sandbox, wren):
    prompted(sandbox, "lab")
    pid = shell_prompt.foreground(tmux.panes()[0])
    file = sandbox.home / f".wren/running/{pid}"
    for working, state in ((True, "busy"), (False, "idle")):
        jsonl.append(file, {"id": "w1", "started": processes.find(pid).started, "working": working})
        found = terminals()["lab:0.0"]
        assert (found.agent, found.session_id, found.state) == ("wren", "w1", state)
    with pytest.raises(prompting.NotTyped, match="no known way to write to wren"):
        prompting.send(found, "hello")


def test_a_new_kind_resumes_by_its_own_command_line(sandbox, wren):
    settings(sandbox)
    past(sandbox, "w1", agent="wren", argv=["wren", "-n", "3"], env={"WREN_HOME": str(sandbox.home)})
    (step,) = restore_plan.plan(restore_plan.RestoreChoice()).steps
    assert step.candidate.launch.command.endswith(f" && WREN_HOME={sandbox.home} wren continue w1 -n 3")


def test_a_new_kind_reads_its_own_conversation(sandbox, wren):
    jsonl.append(path := sandbox.home / "talk.jsonl", {"by": "user", "text": "Hello"})
    assert list(wren.conversation(path)) == [Said("person", "Hello")]


def test_a_line_cannot_give_a_config_folder_to_a_kind_that_has_none(sandbox):
    settings(sandbox)
    past(sandbox, "abc", agent="hermes", argv=["hermes"], env={"": "sh", "CLAUDE_CONFIG_DIR": "/"})
    (step,) = restore_plan.plan(restore_plan.RestoreChoice()).steps
    assert step.candidate.launch.command.endswith(" && hermes --resume abc")


def test_the_end_of_a_conversation_is_read_alone(sandbox):
    start = transcript("s", *(he(f"old {number}") for number in range(500))).stat().st_size
    path = transcript("s", he("Sow it"), tool("Bash", command="sow"), queued("Gently"), reply("Sown"))
    said = registry.DEFAULT.conversation(str(path), last=path.stat().st_size - start + 9)
    assert [(each.role, each.text) for each in said] == [
        ("person", "Sow it"),
        ("tool_input", "Bash sow"),
        ("mid_work", "Gently"),
        ("agent", "Sown"),
    ]


def test_a_binding_line_reads_back_as_written_and_wrong_types_read_as_empty():
    line = BindingLine(
        event="session.start", pid=7, argv=("pi", "-c"), tmux={"session": "lab"}, headless=True
    )
    (stored,) = jsonl.parse(jsonl.encode(line.stored()))
    assert BindingLine.read(stored) == line
    assert stored["team"] is None and "mission" not in stored
    assert BindingLine.read(dict.fromkeys(BindingLine._fields, 1.5)) == BindingLine(version=0)
