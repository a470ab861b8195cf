import json
import os
import signal
import sys
import time
from pathlib import Path

import pytest

from miadi_tui.backends.chronicle import listener_presence
from miadi_tui.backends.takes.listening import pace
from miadi_tui.demo.chronicle import take_files, write_take
from miadi_tui.demo.sandbox import wait_for
from tests.support.takes import LONG_AGO, woken


def test_the_first_listen_takes_the_baseline(studio):
    takes = [studio.push(when=LONG_AGO), studio.record(when=LONG_AGO + 60)]
    listener = studio.listen()
    wait_for(lambda: sorted(key[:12] for key in studio.state()["baseline"]) == takes, "the baseline")
    listener.terminate()
    assert listener.communicate()[0] == "" and studio.state()["delivered"] == []
    assert not studio.presence_file.exists()


def test_a_take_pushed_from_another_clone_wakes_and_the_work_tree_is_untouched(studio):
    head, listener = studio.git("rev-parse", "HEAD"), studio.listen()
    take = studio.push("From the other clone.")
    wake = woken(listener)
    assert wake.startswith("NEW TAKE FROM SAMPLE\n") and "From the other clone." in wake
    assert "origin/main only" in wake and "Committed: yes, and pushed" in wake
    assert (studio.git("rev-parse", "HEAD"), studio.git("status", "--porcelain")) == (head, "")
    assert not studio.folder(take).exists() and studio.states_of() == {take: "delivered"}
    assert (studio.presence()["state"], studio.presence()["takes"]) == ("answering", [take])


def test_a_bad_receipt_blocks_delivery(studio):
    take = studio.record()
    (studio.folder(take) / f"transcription_{take}_EN.txt").write_text("The river is RISING.\n")
    studio.quiet()
    assert f"waiting: {take}@worktree: transcription_{take}_EN.txt does not match" in studio.mia().stdout
    assert [studio.mia(verb, take, check=False).returncode for verb in ("show", "heard")] == [2, 2]


def test_a_local_take_wakes_once_its_receipts_hold_and_needs_no_poll(studio):
    studio.never_due("RECHECK_SECONDS")
    take, listener = "260920101500", studio.listen("--no-fetch")
    files = take_files(studio.episode.name, take, "The whole sentence.")
    english = studio.folder(take) / f"transcription_{take}_EN.txt"
    studio.folder(take).mkdir(parents=True)
    english.write_text("The whole")
    (studio.folder(take) / "capture.json").write_bytes(files["capture.json"])
    assert studio.states_of() == {take: "waiting"} and listener.poll() is None
    english.write_bytes(files[english.name])
    assert "The whole sentence." in woken(listener)


def test_show_leaves_the_state_unchanged(studio):
    studio.quiet()
    take, before = studio.record(), studio.state_file.read_bytes()
    wake = studio.mia("show", take).stdout
    assert "The river is rising." in wake and "Re-arm" not in wake
    assert studio.state_file.read_bytes() == before and take in studio.wake()


def test_new_english_text_wakes_again(studio):
    take = studio.record("First hearing.")
    studio.wake()
    listener = studio.listen()
    write_take(studio.episode, take, "Second hearing.")
    assert "Second hearing." in woken(listener)


def test_unhear_reaches_a_listener_that_is_already_waiting(studio):
    take = studio.record()
    studio.wake()
    listener = studio.listen("--no-fetch")
    studio.mia("unhear", take)
    assert take in woken(listener)


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
def test_a_wake_that_cannot_be_written_delivers_nothing(studio, sandbox, redirection):
    take = studio.record()
    done = sandbox.run("sh", "-c", f"mia-listen await {redirection}", cwd=studio.episode, check=False)
    assert done.returncode and "Traceback" not in done.stderr
    assert studio.states_of() == {take: "unheard"} and take in studio.wake()


def test_a_take_passes_to_another_listener_when_the_first_is_killed_mid_wake(studio, sandbox):
    take = studio.record("A long take. " * 40_000)
    stalled = sandbox.start("mia-listen", "await", cwd=studio.episode)
    assert stalled.stdout.readline().startswith("NEW TAKE")
    second = studio.listen()
    assert studio.states_of() == {take: "unheard"} and second.poll() is None
    stalled.kill()
    assert take in woken(second)


def test_of_several_listeners_exactly_one_gets_each_take(studio):
    waiting = [studio.listen() for _ in range(3)]
    for record in (studio.record, studio.push, studio.record):
        take = record()
        (winner,) = wait_for(lambda: [each for each in waiting if each.poll() is not None], "a wake")
        assert f"Take: {take}" in (wake := woken(winner)) and wake.startswith("NEW TAKE FROM")
        waiting.remove(winner)


@pytest.mark.long
def test_200_rounds_of_racing_listeners_lose_no_take_and_double_none(sandbox):
    race = sandbox.run(sys.executable, Path(__file__).with_name("race.py"), "200", timeout=170)
    outcome = json.loads(race.stdout)
    assert outcome["seats"] == [1] * 200
    assert outcome["killed"] > 50


def test_listeners_share_their_fetches(studio):
    studio.listen("--interval", "1"), studio.listen("--interval", "1"), studio.listen("--interval", "1")
    calls, began = studio.count_git_calls(), time.monotonic()
    fetches = lambda: sum(" fetch " in call for call in calls())  # noqa: E731
    wait_for(lambda: fetches() >= 3, "three fetches")
    assert fetches() <= time.monotonic() - began + 1


def test_fetching_is_brisk_in_conversation_and_eases_when_quiet():
    assert [pace(quiet, listening=3600) for quiet in (0, 300, 450, 600, 1e9)] == [2, 2, 10, 20, 20]
    assert [pace(1e9, listening) for listening in (0, 16, 60)] == [2, 8, 20]


def test_a_quiet_episode_is_fetched_again_soon_after_listening_starts(studio):
    studio.never_due("QUIET_SECONDS")
    listener = studio.listen()
    take = studio.push(when=LONG_AGO)
    assert take in woken(listener)


def test_the_timeout_does_not_wait_for_the_interval(studio):
    studio.never_due("RECHECK_SECONDS")
    studio.quiet("--interval", "600")


@pytest.mark.parametrize(
    ("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 143)]
)
def test_a_signal_ends_it_with_the_kits_code_and_no_presence(studio, number, code):
    listener = studio.listen(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert list(studio.presence()) == ["state", "pid", "since", "at"]
    listener.send_signal(number)
    assert listener.wait(30) == code and not studio.presence_file.exists()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_one_listener_leaving_does_not_erase_the_other(studio, number):
    first, second = studio.listen(), studio.listen()
    second.send_signal(number), second.wait(30)
    assert listener_presence.read(studio.episode.name).state == "listening"
    assert number == signal.SIGKILL or studio.presence()["pid"] == first.pid
    first.kill(), first.wait(30)
    assert listener_presence.read(studio.episode.name).state == "away"


def test_stop_ends_only_this_sessions_listener(studio):
    mine, theirs = (studio.listen(env={"CLAUDE_CODE_SESSION_ID": name}) for name in ("mine", "theirs"))
    assert studio.mia("stop", env={"CLAUDE_CODE_SESSION_ID": "mine"}).stdout == "stopped 1 listener\n"
    assert mine.wait(30) == 143 and theirs.poll() is None


def test_a_listener_whose_seat_has_died_takes_nothing(studio, sandbox):
    seat = sandbox.start("sleep", "600")
    orphan = studio.listen(env={"CLAUDE_PID": str(seat.pid)})
    seat.kill(), seat.wait()
    take = studio.record()
    assert orphan.wait(30) == 143 and studio.states_of() == {take: "unheard"}


@pytest.mark.parametrize(
    "arguments",
    [["--no-fech"], ["await", "--timeout", "soon"], ["await", "--interval", "nan"], ["listen"], ["show"]],
)
def test_a_mistyped_command_is_refused(studio, arguments):
    done = studio.mia(*arguments, check=False)
    assert done.returncode == 2 and "Usage" in done.stderr


def test_the_episode_is_found_from_a_path_a_name_or_a_number(studio, sandbox):
    for wanted in (studio.episode / "ceremonies/opening", studio.episode.name, "349", "ep0349"):
        said = studio.mia("--episode", wanted, "--no-fetch", "status", cwd=sandbox.home).stdout
        assert said.startswith(f"episode: {studio.episode.name}\n")
    twin = studio.root / "2026-09-21-episode-349-twin"
    twin.mkdir(), (twin / "episode.yaml").touch()
    for flags, words in (([], "no episode.yaml"), (["--episode", "349"], twin.name)):
        done = studio.mia(*flags, cwd=sandbox.home, check=False)
        assert done.returncode == 2 and words in done.stderr


def test_the_chronicle_is_found_around_the_current_folder(studio):
    take = studio.record()
    del os.environ["MIADI_CHRONICLE_ROOT"]
    for folder in (studio.folder(take), studio.root, studio.root.parent):
        assert take in studio.mia("list", "--all", "--no-fetch", cwd=folder).stdout
