"""An input box, known by how its agent draws it."""

import os
import re
import time
import zlib
from collections.abc import Callable, Mapping

from miadi_tui.backends.agents.hooked import reports, titled_panes
from miadi_tui.backends.agents.hooked.transcript_form import Form
from miadi_tui.backends.agents.kind import Session, TypedText
from miadi_tui.backends.agents.typed_text import STYLE, letters
from miadi_tui.backends.platform import jsonl, tmux_screen

_RULE = re.compile("[╭╰]?[─▄▀]{2}")


def checksum(prompt: str) -> int:
    return zlib.crc32(letters(prompt).encode())


class DrawnBox:
    """No dataclass, since that import would cost each hook half as much as Python's own start."""

    INTERRUPT, CLEAR = "\x1b", "\x03"

    def __init__(
        self, agent: str, form: Form, locate: Callable[[Session], str], sign: str, hint: str, folded: str
    ) -> None:
        self.agent, self.form = agent, form
        self.locate = locate  # its transcript
        self.sign = sign  # what starts the first row; empty if only the rule above it does
        self.hint = hint  # found in the first row, colours included, while a suggestion stands for the text
        self.folded = folded  # what stands for a long paste

    def _first_row(self, rows: list[str], cursor: int) -> int | None:
        for number in range(cursor, 0, -1):
            if _RULE.match(rows[number]):
                return None
            if re.match(self.sign, rows[number]) if self.sign else _RULE.match(rows[number - 1]):
                return number
            if self.sign and rows[number][:2].strip(" │"):
                return None
        return None

    def read(self, screen: tmux_screen.Screen) -> TypedText | None:
        rows = [*STYLE.sub("", screen.styled).split("\n"), "", ""]
        # With a dialog open, the cursor is left beyond the end of some row.
        if screen.y >= len(rows) - 2 or screen.x > 2 * len(rows[screen.y]) + 4:
            return None
        if (first := self._first_row(rows, screen.y)) is None:
            return None
        start = found.end() if (found := re.match(self.sign, rows[first])) else 0
        at_start = screen.y == first and screen.x <= start + 1
        if self.hint and at_start and re.search(self.hint, screen.styled.split("\n")[first]):
            return TypedText("", empty=True)
        text = "\n".join(row[start:] for row in rows[first : screen.y + 1]).strip()
        alone = screen.y == first and bool(_RULE.match(rows[first + 1]))
        return TypedText(text, empty=alone and not text and not self.hint)

    def check(self, session: Session, address: str) -> None:
        """Its pane always shows the session that it reports."""

    def runs_in_shell(self, text: str) -> bool:
        return text.lstrip().startswith("!")

    def as_pasted(self, text: str) -> str:
        """A last space closes a menu of completions, and keeps a backslash from breaking the line."""
        return text + " " if re.search(r"(\A/|(\A|\s)[@$])\S*\Z|\\\Z", text) else text

    def shows(self, found: TypedText, text: str) -> bool:
        return bool(found.text) and letters(text).endswith(letters(re.sub(self.folded, "", found.text)))

    def mark(self, session: Session) -> dict[str, int]:
        path = self.locate(session)
        return {"offset": os.path.getsize(path) if path else 0, "at": int(time.time() * 1000)}

    def _left_the_box(self, session: Session, text: str) -> bool:
        if not session.process.alive or not (titled := titled_panes.holding(session.process.pid)):
            return True
        found = self.read(tmux_screen.screen(titled.pane))
        return found is None or not self.shows(found, text)

    def receipt(self, session: Session, text: str, mark: Mapping[str, int]) -> Callable[[], bool]:
        def arrived() -> bool:
            report = reports.readable(self.agent, session.process)
            if report and report.prompt == checksum(text) and report.prompted_at * 1000 >= mark.get("at", 0):
                return True
            records = jsonl.follow(path, mark.get("offset", 0))[0] if (path := self.locate(session)) else []
            heard = (said.text for each in records for said in self.form.said(each) if said.role == "person")
            if any(letters(text) in letters(words) for words in heard):
                return True
            return text.startswith(("/", "!")) and self._left_the_box(session, text)  # these leave no record

        return arrived
