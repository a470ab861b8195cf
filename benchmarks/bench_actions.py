"""Each action of each screen, once, from its key to the words that say it is done."""

import json
import time
from collections.abc import Iterator

from benchmarks import worlds
from benchmarks.measure import Result
from benchmarks.pane import TimedPane
from benchmarks.person import Person
from miadi_tui.backends.agents.claude import claude_sessions
from miadi_tui.backends.chronicle.transcriptions import Transcription
from miadi_tui.backends.platform.store import Document
from miadi_tui.demo import chronicle, permission, world
from tests.support.phone import tailscale

QUESTION = {"questions": [{"question": "Which kite?", "options": [{"label": "The bridge"}]}]}


def _everywhere(he: Person) -> Iterator[Result]:
    he.goes_to("Everywhere", "2")
    yield he.moves("last, first and a page", "G", "g", "PageDown", "PageUp")
    yield he.moves("select", "Space", "k", "Space")
    yield he.moves("next that awaits", "n", "n", "n")
    yield he.does("copy", "y", "Copied")
    yield from he.reads("help", "?", "Keys")
    yield from he.reads("palette", "C-p", "Actions")
    yield from he.reads("messages", "!", "Problems and messages")
    yield from he.reads("doctor", "D", "Doctor ·")


def _now(he: Person) -> Iterator[Result]:
    he.goes_to("Now", "1")
    yield he.does("snooze, the choices", "z", "Snooze for")
    yield he.does("snooze", "Enter", "Snoozed for")
    yield he.moves("show the snoozed", "a", "a")
    yield he.does("undo", "u", "is as it was")
    sessions = claude_sessions.sessions(he.sandbox.env["CLAUDE_CONFIG_DIR"])
    agent = next(each for each in sessions if each.status == "waiting")

    yield he.is_asked(agent, "Bash", {"command": "make ready"}, "make ready")
    yield he.does("allow", "A", "Allowed")
    he.pane.type("Escape")
    he.is_asked(agent, "Bash", {"command": "make haste"}, "make haste")
    yield from he.writes("deny", "d", "with no message", "Denied")
    he.pane.type("Escape")
    he.is_asked(agent, "AskUserQuestion", QUESTION, "Which kite")
    yield he.does("answer, the choices", "r", "choose")
    yield he.does("answer", "Enter", "Answered")
    he.pane.type("Escape")


def _takes(he: Person) -> Iterator[Result]:
    he.goes_to("Takes", "2")
    yield he.moves("show the baseline", "a", "a")
    he.pane.type("g")
    words = "See miadi-chronicle://350"
    newest = he.size.episodes - 1
    yield he.sees("a take arrives", "See miadi", lambda: chronicle.local_take(he.sandbox, words, newest))
    he.finds(words)
    yield from he.reads("open a reference", "o", "Episode 350")
    yield he.does("mark heard", "m", "Marked")
    he.finds(words)
    yield he.does("unhear", "u", "unheard")
    he.finds(words)
    yield from he.writes("reply", "r", "Reply to", "The reply is")
    he.finds(words)
    yield he.does("commit", "c", "Committed")
    yield he.does("push, the list", "p", "Push 1 commit")
    yield he.does("push, refused", "y", "then push?")
    yield he.does("merge and push", "y", "and pushed")
    take, episode = chronicle.local_take(he.sandbox, None, newest, "Inaudible"), world.episode_name(newest)
    queued = f"{he.sandbox.env['XDG_STATE_HOME']}/miadi-console/phone/jobs/{take}@{episode}.json"
    Document(queued).write(
        Transcription(episode, take, f"{take}.m4a", state="failed", error="static")._asdict()
    )
    he.finds("failed: static")
    yield he.does("transcribe again", "R", "Transcribing")
    yield from he.reads("phone link, starting the service", "L", "Scan to record")
    yield from he.reads("pair a phone", "P", "Scan to pair")


def _diary(he: Person) -> Iterator[Result]:
    he.goes_to("Diary", "3")
    he.finds("bridge again supper")
    yield he.moves("earlier and later entry", "[", "]")
    yield he.does("edit, with an editor that saves at once", "e", "Saved")
    yield from he.reads("diff", "d", "Not yet committed in")
    yield he.does("mark reviewed", "m", "Reviewed")
    yield he.does("unreview", "u", "Back to review")
    yield he.does("commit", "c", "Committed")
    yield from he.reads("last commit", "d", "Last commit of")
    yield he.does("push, the list", "p", "Push 2 commits")
    yield he.does("push", "y", "Pushed")
    he.finds("north-orchard")
    yield from he.reads("what would be sent", "i", "Would be sent")
    yield he.does("let go", "x", "Let go of")
    he.pane.type("1", "u", "3")
    he.finds("north-orchard")
    yield he.does("write, to the model's failure", "w", "failed")
    yield from he.reads("what was sent", "i", "Sent to")
    yield he.does("retry", "R", "Retrying")
    he.pane.terminal.wait_for("2 attempts", "tries again")
    he.pane.type("x")
    yield he.does("give up", "y", "Gave up")


def _room(he: Person) -> Iterator[Result]:
    he.goes_to("Room", "4")
    session = {"CLAUDE_PID": str(he.sandbox.start("sleep", "3600").pid)}
    he.sandbox.run("mpn", "join", "--name", "scout", env=session)
    send = ("mpn", "send", "--name", "scout", "sample", "Lanterns first?")
    yield he.sees("mpn send to screen", "Lanterns", lambda: he.sandbox.start(*send, env=session))
    he.finds("Lanterns first")
    yield from he.writes("answer", "r", "Answer scout", "Answered")
    he.finds("May I publish")
    yield from he.writes("decline", "x", "Decline builder", "was told")
    he.finds("finds old takes")
    yield from he.writes("prompt a peer", "r", "Prompt archivist", "Sent to")
    he.finds("every link resolves")
    yield from he.writes("follow up", "r", "Prompt builder", "Sent to")
    asked = he.sandbox.run("mpn", "send", "--name", "builder", "--json", "scout", "Kites?", env=session)
    he.finds("Kites?")
    he.pane.type("r", *"ok", "Escape")
    he.sandbox.run("mpn", "respond", json.loads(asked.stdout)["msg_id"], "Yes.", env=session)
    he.finds("draft builder ok")
    he.pane.terminal.wait_for("Not delivered")
    yield he.does("discard a draft", "x", "Discarded")
    he.pane.type("u")
    he.finds("draft builder ok")
    yield from he.writes("send a draft anyway", "r", "Prompt builder", "Sent to")


def _terminals(he: Person) -> Iterator[Result]:
    he.goes_to("Terminals", "5")
    yield he.does("group", "v", "Grouped by")
    yield he.does("all panes", "a", "Showing every")
    he.finds("lab:0.0")
    yield he.does("live pane", "t", "pane ─")
    yield he.does("timeline", "t", "timeline, newest")
    yield from he.writes("prompt", "r", "To river-cut", "Sent to")
    yield from he.jumps("jump")
    he.finds("garden:0.0")
    yield he.does("resume a stand-in", "R", "is back")
    yield from he.reads("plan a restore", "b", "Restore these")
    yield from he.reads("earlier crashes", "B", "Restore from")
    he.finds("photo-captions")
    yield he.does("dismiss", "x", "Dismissed")
    he.sandbox.run("miadi-console", "hook", "capture", input="[]")
    he.finds("failed hooks")
    yield he.does("dismiss hook failures", "x", "Dismissed")
    he.goes_to("Takes", "2")
    he.finds("heron lifts")
    yield he.does("wake a listener", "w", "/mia-listen")


def run(size: world.Size) -> Iterator[Result]:
    with worlds.whole(size) as sandbox:
        tailscale(sandbox)
        sandbox.env["EDITOR"] = str(sandbox.program("editor", 'echo "One more line." >>"$1"'))
        sandbox.program("sample-model", "cat >/dev/null; exit 1")
        with TimedPane(sandbox, "miadi-console") as pane:
            pane.launch("│▌")
            permission.wait_for_console(sandbox, "*.json", 600)
            time.sleep(8)
            for part in (_everywhere, _now, _takes, _diary, _room, _terminals):
                yield from part(Person(sandbox, size, pane))
