"""The Takes screen, by keys, in a real tmux pane."""

import socket

from miadi_tui.backends.chronicle import transcriptions
from miadi_tui.backends.chronicle.take import Take
from miadi_tui.demo import agents
from miadi_tui.demo.sandbox import wait_for
from tests.support.console import read_then_close, read_then_press
from tests.support.takes import LONG_AGO, phone_stand_in, woken
from tests.support.user import at_live_sources


def test_a_take_is_read_marked_heard_and_unmarked(studio, console):
    take = studio.push("[b]Rising[/x] \x1b[31m 漢字 🌊", french="La rivière monte.")
    terminal = console("takes")
    terminal.wait_for(
        "[b]Rising[/x] ␛[31m 漢字 🌊", "La rivière monte.", "verified", "origin/main only", "listener   none"
    )
    terminal.press("m")
    terminal.wait_for("Mia will no longer wake on it", "delivered 1")
    assert studio.states_of() == {take: "delivered"}
    terminal.press("u")
    terminal.wait_for("unheard 1")
    assert studio.state()["delivered"] == []


def test_a_damaged_copy_of_a_pushed_take_is_pointed_out(studio, console):
    take = studio.push()
    studio.git("pull")
    (studio.folder(take) / f"transcription_{take}_EN.txt").write_text("tampered")
    console("takes").wait_for("The river is rising.", "the work tree's copy", "differs")


def test_the_baseline_shows_on_request_and_the_filter_reaches_every_language(studio, console):
    studio.record("From before.", when=LONG_AGO)
    studio.record("Filler. " * 100 + "The heron.", french="Le héron s’envole.")
    studio.record(None, french="Sans traduction.")
    terminal = console("takes")
    assert "From before." not in terminal.wait_for("no English translation", "Filler.")
    terminal.press("a")
    terminal.wait_for("From before.")
    terminal.type("/the heron s'envole")
    assert "From before." not in terminal.wait_for("1 matching “the heron s'envole”")


def test_commit_then_push_lists_the_commits_and_offers_a_merge(studio, console):
    take, terminal = studio.record(), console("takes")
    terminal.wait_for("not committed")
    terminal.press("c")
    terminal.wait_for("committed, not pushed")
    theirs = studio.push("Meanwhile.", when=LONG_AGO)
    terminal.press("p")
    terminal.wait_for(f"Store {take} in Episode 349")
    read_then_press(terminal, "Push 1 commit to origin/main?", "y")
    read_then_press(terminal, "Merge origin/main, then push?", "y")
    terminal.wait_for("Merged origin/main, and pushed 1 commit", "committed and pushed")
    assert studio.folder(theirs).exists() and studio.git("status", "--porcelain") == ""


def test_a_commit_made_while_he_reads_is_shown_before_it_is_pushed(studio, console):
    studio.mia("commit", studio.record())
    studio.push(when=LONG_AGO)
    terminal = console("takes")
    terminal.wait_for("committed, not pushed")
    terminal.press("p")
    terminal.wait_for("Push 1 commit")
    studio.git("commit", "--allow-empty", "-m", "An agent's commit")
    read_then_press(terminal, "Push 1 commit", "y")
    read_then_press(terminal, "Merge origin/main, then push?", "y")
    terminal.wait_for("Push 3 commits", "An agent's commit")
    assert "agent" not in studio.sandbox.git(studio.origin, "log", "--format=%s")


def test_a_reply_reaches_the_phone_and_answers_the_take(studio, console, sandbox):
    posted, take = phone_stand_in(sandbox), studio.record()
    studio.wake()
    terminal = console("takes")
    terminal.wait_for("unanswered 1")
    terminal.press("r")
    terminal.wait_for(f"Reply to 349 · {take}")
    terminal.type("Start at the water.")
    terminal.press("C-s")
    terminal.wait_for("delivered, answered", "Reply · sample@console", "Start at the water.")
    assert [(body["take"], body["text"]) for body in posted] == [(take, "Start at the water.")]


def test_the_users_own_reply_clears_an_unheard_take(studio, sandbox):
    phone_stand_in(sandbox)
    take = studio.record()
    with at_live_sources() as user:
        user.clears("reply", user.sees(Take), answers=["Start at the water."])
    assert studio.states_of() == {take: "delivered"}


def test_w_hands_an_unanswered_take_to_the_seat_that_is_listening(studio, console):
    take = studio.record()
    studio.wake()
    listener, terminal = studio.listen(), console("takes")
    terminal.wait_for("unanswered 1", "listening, for")
    terminal.press("w")
    assert take in woken(listener)


def test_w_prompts_an_idle_agent_of_the_episode_and_enter_jumps_to_it(studio, console, sandbox):
    studio.record()
    elsewhere, agent = agents.StandIn(sandbox), agents.StandIn(sandbox, cwd=studio.episode)
    terminal = console("takes")
    terminal.wait_for("lab:1.0 works here")
    terminal.press("w")
    terminal.wait_for("Sent /mia-listen to lab:1.0")
    assert wait_for(lambda: agent.prompts, "the prompt") == ["/mia-listen"]
    assert not elsewhere.log("keys")
    terminal.press("Enter")
    wait_for(
        lambda: sandbox.tmux("display-message", "-p", "-t", "lab:", "#{pane_id}") == agent.pane, "the jump"
    )


def test_w_offers_a_window_when_the_only_agent_is_busy(studio, console, sandbox):
    studio.record()
    busy = agents.StandIn(sandbox, cwd=studio.episode, status="busy")
    terminal = console("takes")
    terminal.wait_for("works here")
    terminal.press("w")
    terminal.wait_for("lab:0.0 is busy")
    read_then_press(terminal, "Start a listener in a new window?", "y")
    terminal.wait_for("Start it with")
    terminal.press("Enter")
    terminal.wait_for("Opened ")
    (start,) = wait_for(lambda: agents.log(sandbox, "start")[1:], "a new agent")
    assert (
        start["cwd"] == str(studio.episode)
        and "mia-listen" in start["arguments"][-1]
        and not busy.log("keys")
    )


def test_a_failed_transcription_is_retried(studio, console):
    studio.folder("260920101500").mkdir(parents=True)
    transcriptions.write(
        transcriptions.Transcription(
            studio.episode.name, "260920101500", "a.m4a", state="failed", error="no credit"
        )
    )
    terminal = console("takes")
    terminal.wait_for("transcription failed: no credit")
    terminal.press("m")
    terminal.wait_for("Not now: this take is waiting")
    terminal.press("Escape", "R")
    terminal.wait_for("Transcribing 260920101500 again")


def test_the_phone_link_and_the_pairing_code_are_qr_codes(studio, console, sandbox):
    sandbox.env["MIADI_PHONE_CAPTURE_PUBLIC_URL"] = address = f"https://127.0.0.1:{sandbox.port()}"
    studio.record()
    terminal = console("takes")
    terminal.wait_for("unheard 1")
    terminal.press("L")
    assert "▀" in terminal.wait_for(f"{address}/?episode=")
    read_then_close(terminal, "Scan to", "n")
    terminal.press("P")
    assert "▀" in terminal.wait_for("Scan to pair")


def test_keys_work_while_a_fetch_hangs_and_its_failure_is_shown(studio, console):
    studio.record()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        studio.git("remote", "set-url", "origin", f"git://127.0.0.1:{silent.getsockname()[1]}/x")
        terminal = console("takes")
        with silent.accept()[0]:
            terminal.wait_for("unheard 1")
            terminal.press("m")
            terminal.wait_for("delivered 1")
    assert terminal.wait_for("Cannot fetch origin/main", "origin unreachable").count("fatal:") == 1
