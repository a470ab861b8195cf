"""A sample diary with a bare origin: entries of every shape, some still to review. All invented."""

import sys
import time
import uuid
from pathlib import Path

from miadi_tui.backends.agents.claude import session_files
from miadi_tui.backends.platform import clock, jsonl
from miadi_tui.demo.sandbox import Sandbox
from miadi_tui.demo.world import Size

HOUR, DAY = 3600, 86_400

_STORIES = (
    (
        "What the river was for",
        "I keep going back to the moment he stopped the recording. We had spent an hour making the river "
        "episode shorter, and then he said, quite softly, that the long silence on the bridge was the only "
        "part he liked.\n\n"
        "I had suggested cutting it. Twice. I was listening for what a stranger would sit through, and he "
        "was listening for the morning he actually had. I told him so, and we put all forty seconds back.\n\n"
        "*I let that one stay with me a while.*\n\n"
        "Later Mia came in with the timings, brisk and exact, and I was glad to only watch. She found the "
        "doubled take in a minute. He laughed for the first time that evening.\n\n"
        "He has not decided whether the episode ends on the bridge or after it. I did not ask again.",
    ),
    (
        "The bridge, again",
        "He came back after supper, so what I wrote earlier needs mending. I said he was tired of the "
        "episode. He was hungry.\n\n"
        "We listened to the ending three times without touching it. On the third he named the bird, *un "
        "merle*, and wanted that in the notes, in French, because that is how his grandmother said it.\n\n"
        "The translation still calls it a thrush. That is waiting for tomorrow.",
    ),
    (
        "Seeds with no labels",
        "A drawer of envelopes, half of them blank: that was the whole subject, and it filled the "
        "afternoon. He wanted a catalogue. I asked who it was for, and he took a long time over that.\n\n"
        "I got the count wrong and said it with confidence, which is the worse half of the mistake. He "
        "checked. Sixty-one.\n\n"
        "We left the blank ones blank. He may plant them to find out.",
    ),
    (
        "A kitchen in winter",
        "At 19:10 he asked for the soup takes in order. At 19:40 we found that two were the same take, "
        "saved twice. By 20:15 the episode had a first draft, and he had let the real soup catch.\n\n"
        "The question of music is still open.",
    ),
    (
        "Night ferry",
        "## East\n\nHe wanted to know why the crossing sounded lonely when it had not been.\n\n"
        "## South\n\nWe went through the takes one at a time.\n\n"
        "## West\n\nThe microphone had faced the water, and everyone was behind it.\n\n"
        "## North\n\nNext time he will turn around.",
    ),
    (
        "Première lanterne",
        "**Keeper:** Ava\n\n**Directions walked:** East, South\n\n---\n\n"
        "The first lantern tore, and he kept it anyway. *Ça éclaire pareil*, he said: it gives the same "
        "light.\n\n---\n\nI would like to remember that when a draft of mine tears.",
    ),
)
_ORCHARD_TALK = (
    "Ava, the old pear tree is in every take. Is that too much?",
    "💕 : It is in every take because you keep walking back to it. I would let the listener notice that.",
    "Then it stays. The lights are flickering here, by the way.",
    "💕 : Then let's save what we have.",
)
_ORCHARD_ENTRY = (
    "<diary>\n# The pear tree stays\n\nHe asked whether the pear tree was too much, and I think he had "
    "already walked back to it while asking. It stays.\n\nThen the lights flickered, and I do not know what "
    "he would have said next.\n</diary>"
)


def entry_text(title: str, body: str, written: float, session: str = "", **fields: str) -> str:
    """An entry as the kit's plugin writes it. `fields` adds to its frontmatter, or replaces a line."""
    header = {
        "writer": "ava-companion 0.1.4 (claude -p, model opus)",
        "session": session or str(uuid.uuid5(uuid.NAMESPACE_OID, title)),
        "cwd": "/home/sample/chronicle",
        "from": clock.iso(written - 1.5 * HOUR),
        "to": clock.iso(written - 60),
        "written": clock.iso(written),
    } | fields
    lines = "".join(f"{name}: {value}\n" for name, value in header.items())
    return f"---\n{lines}---\n# {title}\n\n{body}\n"


def entry_name(slug: str, written: float) -> str:
    return f"{time.strftime('%y%m%d-%H%M', time.gmtime(written))}-{slug}.md"


def repository(sandbox: Sandbox) -> Path:
    """Her source with an empty `diaries` folder, which is returned, and an origin that it tracks."""
    source, origin = Path(sandbox.env["AVA_SACREDAVA_DIR"]), sandbox.root / "sacredava.git"
    (folder := source / "diaries").mkdir(parents=True)
    (folder / "README.md").write_text("# Diaries\n\nSample entries. None of them is Ava's own.\n")
    sandbox.git(sandbox.root, "init", "--quiet", "--bare", origin)
    sandbox.git(source, "init", "--quiet")
    sandbox.git(source, "remote", "add", "origin", origin)
    commit_all(sandbox, folder, "Start the diary")
    sandbox.git(source, "push", "--quiet", "--set-upstream", "origin", "main")
    return folder


def commit_all(sandbox: Sandbox, folder: Path, subject: str) -> None:
    sandbox.git(folder, "add", ".")
    sandbox.git(folder, "-c", "gc.auto=0", "commit", "--quiet", "-m", subject)


def _write(folder: Path, slug: str, story: tuple[str, str], written: float, **fields: str) -> Path:
    path = folder / entry_name(slug, written)
    path.write_text(entry_text(*story, written, **fields), encoding="utf-8")
    return path


def _older_entries(folder: Path, now: float, size: Size) -> None:
    kitchen = _write(folder, "a-kitchen-in-winter", _STORIES[3], now - 5 * DAY)
    kitchen.write_bytes(b"\xef\xbb\xbf" + kitchen.read_bytes().replace(b"\n", b"\r\n"))
    for days, slug, (title, body) in ((20, "night-ferry", _STORIES[4]), (45, "lanterne", _STORIES[5])):
        day = time.strftime("%Y-%m-%d", time.gmtime(now - days * DAY))
        text = f"# {title}\n\n**Date:** {day}\n\n{body}\n"
        (folder / f"{day}-{slug}.md").write_text(text, encoding="utf-8")
    for number in range(len(_STORIES), size.entries):
        title, body = _STORIES[number % 3]
        story = (f"{title}, {number}", "\n\n".join([body] * 4))
        _write(folder, f"entry-{number}", story, now - 50 * DAY - number * 7 * HOUR)


def _unwritten_session(sandbox: Sandbox, now: float) -> None:
    """A session that a power cut ended, and a stand-in for the model that can write it up."""
    session, cwd = str(uuid.uuid5(uuid.NAMESPACE_OID, "north-orchard")), "/home/sample/chronicle"
    path = Path(session_files.project_folder(cwd, sandbox.env["CLAUDE_CONFIG_DIR"]), f"{session}.jsonl")
    jsonl.append(path, {"type": "custom-title", "customTitle": "north-orchard"})
    for number, words in enumerate(_ORCHARD_TALK):
        role, at = "assistant" if number % 2 else "user", clock.iso(now - 26 * HOUR + number * 90)
        jsonl.append(path, {"type": role, "timestamp": at, "cwd": cwd, "message": {"content": words}})
    script = f"import sys, time\nsys.stdin.buffer.read()\ntime.sleep(2)\nprint({_ORCHARD_ENTRY!r})\n"
    sandbox.env["AVA_DIARY_CLAUDE_BIN"] = str(
        sandbox.program("sample-model", f"#!{sys.executable}\n{script}")
    )


def build(sandbox: Sandbox, size: Size) -> None:
    folder, now = repository(sandbox), time.time()
    _older_entries(folder, now, size)
    _unwritten_session(sandbox, now)
    seeds = _write(folder, "seeds-with-no-labels", _STORIES[2], now - 2 * DAY, session_name='"seed-library"')
    commit_all(sandbox, folder, "[diary] Earlier entries")
    sandbox.git(folder, "push", "--quiet")
    sandbox.run("ava-diary", "list", "--json")  # first sight: what follows is to review

    seeds.write_bytes(seeds.read_bytes().replace(b"Sixty-one.", b"Sixty-one, not sixteen."))
    river = {
        "session": str(uuid.uuid5(uuid.NAMESPACE_OID, "river-walk")),
        "session_name": '"river-walk"',
        "from": clock.iso(now - 6 * HOUR),
    }
    first = _write(folder, "what-the-river-was-for", _STORIES[0], now - 4 * HOUR, **river)
    sandbox.git(folder, "add", first.name)
    sandbox.git(folder, "commit", "--quiet", "-m", f"[diary] {_STORIES[0][0]}")
    _write(folder, "the-bridge-again", _STORIES[1], now - 0.6 * HOUR, **river, continues=first.name)
