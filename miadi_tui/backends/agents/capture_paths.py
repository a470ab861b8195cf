"""Where a capture's files are. A hook's root comes from the environment alone, as it does for tide."""

import os

from miadi_tui.backends.platform import files, places
from miadi_tui.backends.platform.problem import Problem

ROOT_VARIABLES = (
    "CLAUDE_SESSIONDATA_ROOT",
    "MIADI_SESSION_DIR",
    "MIADI_SESSIONDATA_ROOT",
    "SESSION_DATA_ROOT",
)
SHARED_ROOT = "/src/_sessiondata"

EVENTS = "_miadi_events.jsonl"
TALLY = "_miadi_tokens.json"
ARCHIVE = "_transcript_final.jsonl"
RESPONSES = "_responses_progressive.jsonl"
BINDINGS = "_terminal_binding.jsonl"
BINDING_STATE = "_terminal_binding.state"

_LONGEST_ID = 128


def own_root() -> str:
    return places.state("sessiondata")


def root() -> str:
    for variable in ROOT_VARIABLES:
        if chosen := os.environ.get(variable):
            return os.path.abspath(os.path.expanduser(chosen))
    return SHARED_ROOT if os.path.isdir(SHARED_ROOT) else own_root()


def _noted_root() -> str:
    try:
        return os.readlink(places.state("capture-root"))
    except OSError:
        return ""


def note_root() -> None:
    """For a hook: tell the readers that lack its environment where it writes."""
    if root() != _noted_root():
        files.make_folder(places.state())
        files.link(places.state("capture-root"), root())


def follow_hooks() -> None:
    """For a reader whose environment names no root, as under ssh: read where the latest session writes."""
    if (
        not any(map(os.environ.get, ROOT_VARIABLES))
        and os.path.isdir(noted := _noted_root())
        and noted != root()
    ):
        os.environ[ROOT_VARIABLES[-1]] = noted


def shared(name: str) -> str:
    """A file that all sessions write to."""
    return os.path.join(root(), "data", name)


def bindings_path() -> str:
    return shared("terminal_bindings.jsonl")


def own_launches(session_id: str) -> str:
    """A session's start lines, out of the reach of other accounts that share the root."""
    return places.state("launches", f"{session_id}.jsonl")


def open_sessions(*session_id: str) -> str:
    """A mark for each session that may have turns left to archive."""
    return places.cache("open-sessions", *session_id)


def plain_id(value: object, what: str) -> str:
    """An id from a payload that is safe as a file name."""
    if isinstance(value, str) and len(value) <= _LONGEST_ID and value.isascii() and not value.startswith("."):
        letters = value.translate(dict.fromkeys(b"-_.@:"))
        if letters.isalnum():
            return value
    raise Problem(f"the payload's {what} is not a plain name: {str(value)[:80]!r}")


def session_folder(session_id: object) -> str:
    if session_id == "data":
        raise Problem("the payload's session_id is `data`, the folder that all sessions share")
    return os.path.join(root(), plain_id(session_id, "session_id"))


def event_log(folder: str, stem: str) -> str:
    return os.path.join(folder, f"_claude_{stem}.jsonl")
