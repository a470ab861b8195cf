"""The state file, and what looking and marking do to it."""

import json
import re
import resource
import stat
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from miadi_tui.backends.chronicle import episodes
from miadi_tui.backends.chronicle.clone import Clone
from miadi_tui.backends.chronicle.episode_reader import EpisodeReader
from miadi_tui.backends.takes import heard_marks
from miadi_tui.demo.chronicle import write_take
from tests.support.takes import LONG_AGO


def test_looking_shows_what_a_first_listen_would_conclude_and_writes_no_state(studio):
    old, recent = studio.record(when=time.time() - 16 * 60), studio.record(when=time.time() - 14 * 60)
    assert studio.states_of() == {old: "baseline", recent: "unheard"}
    assert f"unheard: {recent} (worktree)" in studio.mia().stdout
    studio.mia("show", old), studio.mia("list", "--all")
    assert not studio.states.exists()
    state = studio.states.parent
    upstream_tips = set(state.glob("miadi-console/git/dropped/*.json"))  # a fetch notes what it saw
    written = [path for path in state.rglob("*") if path.is_file() and path not in upstream_tips]
    assert [path for path in written if path.suffix != ".lock" or path.read_text().strip(" 0123456789")] == []


def test_the_first_mark_creates_the_file_as_the_kit_writes_it(studio):
    older, old = studio.push("Été.", when=LONG_AGO - 60), studio.record(when=LONG_AGO)
    recent, left = studio.record("Now."), studio.record("And now.")
    assert "no longer wake" in studio.mia("heard", recent).stdout
    state = studio.state()
    assert list(state) == ["version", "episode", "createdAt", "baseline", "delivered", "marksHeard"]
    assert studio.state_file.read_text() == json.dumps(state, indent=2) + "\n"
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", state["createdAt"])
    assert stat.S_IMODE(studio.state_file.stat().st_mode) == 0o600
    assert [key[:12] for key in state["baseline"]] == [older, old]
    assert [key[:12] for key in state["delivered"]] == [recent]
    assert studio.states_of()[left] == "unheard"


def test_a_rewrite_keeps_unknown_keys_and_reads_a_file_saved_on_windows(studio):
    take = studio.record()
    theirs = {
        "version": 1,
        "note": "été",
        "episode": studio.episode.name,
        "baseline": [],
        "delivered": ["x:1"],
    }
    studio.states.mkdir(parents=True)
    studio.state_file.write_text(json.dumps(theirs, indent=1), encoding="utf-8-sig", newline="\r\n")
    studio.mia("heard", take), studio.mia("heard", take)
    assert list(studio.state()) == list(theirs) and '"été"' in studio.state_file.read_text()
    assert [key[:12] for key in studio.state()["delivered"]] == ["x:1", take]


def test_unhear_hands_over_a_delivered_or_baseline_take(studio):
    old, new = studio.record("Old.", when=LONG_AGO), studio.record("New.")
    studio.mia("heard", new, "--no-fetch")
    studio.mia("unhear", old), studio.mia("unhear", new)
    wake = studio.wake()
    assert wake.startswith("NEW TAKES FROM") and "Old." in wake and "New." in wake


@pytest.mark.parametrize(
    "damage",
    ["", '{"version": 1,', "[]", '{"version": 2, "baseline": [], "delivered": []}', '{"version": 1}'],
)
def test_a_damaged_state_file_is_kept_and_reported(studio, damage):
    take = studio.record()
    studio.states.mkdir(parents=True)
    studio.state_file.write_text(damage)
    for arguments in (["status"], ["heard", take], ["await", "--timeout", "5"]):
        done = studio.mia(*arguments, check=False)
        assert done.returncode == 1 and f"{studio.state_file} is damaged" in done.stderr
    assert "is damaged" in studio.listed("--all")[take]["reason"]
    assert studio.state_file.read_text() == damage


def test_a_baseline_taken_offline_does_not_make_old_upstream_takes_new(studio):
    old = studio.push("Old news.", when=LONG_AGO)
    away = studio.origin.rename(studio.origin.with_name("away"))
    listener = studio.listen()
    assert "Cannot fetch" in listener.stderr.readline()
    listener.terminate(), listener.wait(30)
    away.rename(studio.origin)
    studio.sandbox.env["GIT_COMMITTER_DATE"] = f"{int(time.time()) + 5} +0000"
    late = studio.push("Recorded long ago, pushed only now.", when=LONG_AGO + 60)
    assert studio.states_of() == {old: "baseline", late: "unheard"}
    assert "Old news." not in studio.wake()
    assert [key[:12] for key in studio.state()["baseline"]] == [old]


def test_a_full_disk_refuses_the_mark_and_keeps_the_state(studio, sandbox):
    first, second = studio.record("One."), studio.record("Two.")
    studio.mia("heard", first)
    before = studio.state_file.read_bytes()
    full = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (150, 150))  # noqa: E731
    marking = sandbox.start("mia-listen", "heard", second, "--no-fetch", cwd=studio.episode, preexec_fn=full)
    said, errors = marking.communicate()
    assert (marking.returncode, said) == (1, "") and "File too large" in errors
    assert studio.state_file.read_bytes() == before and not list(studio.states.glob(".*.tmp"))


def test_parallel_commands_lose_no_mark(studio, sandbox):
    takes = [studio.record(f"Take {number}.") for number in range(8)]
    for marking in [sandbox.start("mia-listen", "heard", take, cwd=studio.episode) for take in takes]:
        assert (marking.communicate()[1], marking.returncode) == ("", 0)
    assert sorted(key[:12] for key in studio.state()["delivered"]) == takes


STEPS = st.lists(st.tuples(st.sampled_from(["hear", "unhear", "undo"]), st.integers(0, 2)), max_size=6)


@seed(349)
@settings(max_examples=30, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(writers=st.lists(STEPS, min_size=2, max_size=4))
def test_concurrent_writers_each_leave_their_takes_as_they_would_alone(sandbox, writers):
    folder = sandbox.home / f"episode-{time.time_ns()}"
    for writer in range(len(writers)):
        for number in range(3):
            write_take(folder, f"{writer}-{number}", "Words.", when=0 if number else LONG_AGO)
    (folder / "episode.yaml").touch()
    together = threading.Barrier(len(writers))

    def write(writer):
        reader = EpisodeReader(episodes.load(str(folder)), Clone(None))
        mine = [take for take in reader.read() if take.name.startswith(f"{writer}-")]
        model, history = {take.name: take.state for take in mine}, []
        together.wait()
        for step, number in writers[writer]:
            if step != "undo":
                history.append((getattr(heard_marks, step)(reader, [mine[number].key]), dict(model)))
                model[mine[number].name] = "delivered" if step == "hear" else "unheard"
            elif history:
                standings, model = history.pop()
                heard_marks.restore(reader, standings)
        return model

    with ThreadPoolExecutor(len(writers)) as pool:
        expected = {
            name: state for model in pool.map(write, range(len(writers))) for name, state in model.items()
        }
    assert {
        take.name: take.state for take in EpisodeReader(episodes.load(str(folder)), Clone(None)).read()
    } == expected
