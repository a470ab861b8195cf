"""Claude Code as something to type to: how its input looks, and how its records show that a text arrived."""

import os
import re
import time
from collections.abc import Callable, Mapping

from miadi_tui.backends.agents.claude import claude_sessions, conversation, transcripts
from miadi_tui.backends.agents.kind import Session, TypedText
from miadi_tui.backends.agents.typed_text import STYLE, letters
from miadi_tui.backends.platform import jsonl, tmux_screen
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import one_line

INTERRUPT, CLEAR = "\x1b", "\x03"
_PROMPT, _SHELL = "❯\xa0", "!\xa0"  # its lists and dialogs put a plain space after the same sign
_FOLDED = re.compile(r"\[(?:Pasted text|Image) #\d+[^\]]*\]")
_CODE = re.compile(r"[345]8;5;\d+|[345]8;2;\d+;\d+;\d+|[\d:]+")
_COLOUR = re.compile(r"3\d|9\d|38;.*")
_GREY = re.compile(r"37|90|38;5;(?:8|102|145|24\d)|38;2;(\d+);\1;\1")
_REJECTED = re.compile(r"Unknown (?:command|skill)|UserPromptSubmit operation blocked")
_AT_WORK = re.compile(r"^(?:[·✢✳✶✻✽*] .*|● \w+)…|^  .*· esc to", re.MULTILINE)  # its spinner, or its footer
_UNDER_WAY = 1.0  # a command that it does not know keeps it busy for less than this


def _typed(styled: str) -> list[str]:
    """The rows of a screen, with blanks for what is greyed or under the cursor, which hides its colour."""
    kept, faint, grey, cursor = [], False, False, False
    for index, piece in enumerate(STYLE.split(styled)):
        if index % 2 == 0:
            kept.append(re.sub(".", " ", piece) if faint or grey or cursor else piece)
        elif piece is not None:
            for code in _CODE.findall(piece or "0"):
                if code in ("0", "2", "22"):
                    faint = code == "2"
                if code in ("0", "7", "27"):
                    cursor = code == "7"
                if code == "0" or _COLOUR.fullmatch(code):
                    grey = bool(_GREY.fullmatch(code))
    return "".join(kept).split("\n")


def read(screen: tmux_screen.Screen) -> TypedText | None:
    """None unless the cursor is in the agent's own input: a sign and indented rows, between two rules."""
    rows = STYLE.sub("", screen.styled).split("\n")
    edges = [number for number, row in enumerate(rows) if row[:2].strip()]
    first = max((number for number in edges if number <= screen.y), default=0)
    end = min((number for number in edges if number > screen.y), default=0)
    if not (first and end and rows[first][:2] in (_PROMPT, _SHELL)):
        return None
    if "─" not in rows[first - 1] or "─" not in rows[end]:
        return None
    shown = "\n".join(row[2:] for row in rows[first:end]).removesuffix(" ")
    typed = "\n".join(row[2:] for row in _typed(screen.styled)[first:end]).strip()
    suggested = bool(shown[1:].strip()) and not typed
    if suggested and shown.startswith("Message @"):  # a subagent's or a teammate's input
        return None
    at_start = rows[first][:2] == _PROMPT and (screen.x, screen.y) == (2, first)
    return TypedText(typed, empty=at_start and (suggested or not shown))


def at_rest(screen: tmux_screen.Screen) -> bool:
    """Whether it shows its input, and no sign of a turn."""
    return read(screen) is not None and not _AT_WORK.search(STYLE.sub("", screen.styled))


def runs_in_shell(text: str) -> bool:
    return text.lstrip().startswith("!")


def as_pasted(text: str) -> str:
    """With an ending, which it trims, wherever Enter would do something other than submit the text."""
    if re.fullmatch(r"/\S*", text):  # it would run the menu's best guess: `/clear` for `/clea`
        return text + "\n"
    return text + " " if text.endswith("\\") else text  # it would break the line


def shows(found: TypedText, text: str) -> bool:
    """Whether the input holds `text` and nothing else. It folds a long paste, and scrolls in a small pane."""
    return bool(found.text) and letters(text).endswith(letters(_FOLDED.sub("", found.text)))


def check(session: Session, address: str) -> None:
    if session.job and not session.watched:
        raise Problem(
            f"its conversation is in the background and {address} does not show it, so text typed there "
            "could reach another agent or start one",
            "Return to its chat there: Esc does, from the list of agents.",
        )


def mark(session: Session) -> dict[str, int]:
    return {path: os.path.getsize(path) for path in transcripts.all_of(session.session_id, session.config)}


def receipt(session: Session, text: str, mark: Mapping[str, int]) -> Callable[[], bool]:
    return _Receipt(session, text, mark).arrived


class _Receipt:
    """Watches the session's records after a mark, for one text."""

    def __init__(self, session: Session, text: str, mark: Mapping[str, int]) -> None:
        self._session, self._text, self._offsets = session, text, dict(mark)

    def _transcripts(self) -> list[str]:
        return transcripts.all_of(self._session.session_id, self._session.config)

    def _is_ours(self, words: str) -> bool:
        if self._text.startswith("/") and "<command-name>" in words:  # under its full name, not an alias
            return True
        return letters(self._text) in letters(words) or bool(_FOLDED.match(words))

    def _command_under_way(self) -> bool:
        """One that ends the session, opens a dialog or runs long is in the transcript late, or never."""
        process = self._session.process
        if not process.alive:
            return self._text.split()[0] in ("/exit", "/quit")
        session = claude_sessions.session(process.pid, self._session.config)
        return session is not None and (
            session.session_id != self._session.session_id
            or (session.status != "idle" and time.time() - session.status_since > _UNDER_WAY)
        )

    def arrived(self) -> bool:
        """A problem if the agent turned the text down."""
        for path in self._transcripts():
            records, self._offsets[path] = jsonl.follow(path, self._offsets.get(path, 0))
            for record in records:
                if record.get("type") == "system" and _REJECTED.match(said := str(record.get("content"))):
                    raise Problem(f"the agent answered “{one_line(said, 120)}”")
                if any(map(self._is_ours, conversation.entered(record))):
                    return True
        return self._text.startswith(("/", "!")) and self._command_under_way()
