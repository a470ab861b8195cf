"""Pairs a transcript's results with the calls that made them, which are in earlier records."""

from __future__ import annotations

from miadi_tui.backends.platform import fields, files, jsonl
from miadi_tui.backends.platform.redact import origin_of

_LOOK_BACK = (files.MIB // 16, 16 * files.MIB)
_TYPED, _PRINTED = "<bash-input>", "<bash-stdout>"  # the user's own `!` command, and its output


class ToolCalls:
    """Give it each record in order, from `offset` of `source` on."""

    def __init__(self, source: str = "", offset: int = 0) -> None:
        self._source, self._offset = source, offset
        self._origins: dict[str, str] = {}
        self._reaches = list(_LOOK_BACK) if offset else []

    def _note(self, record: object) -> str:
        """Remembers the record's calls, and answers with the id of the call that it is the result of."""
        message = record.get("message") if isinstance(record, dict) else None
        if (said := fields.text(message, "content")).startswith(_TYPED):
            self._origins[_TYPED] = said.removeprefix(_TYPED).partition("</bash-input>")[0]
        answered = _TYPED if said.startswith(_PRINTED) else fields.text(record, "parentToolUseID")
        for block in fields.items(message, "content"):
            if fields.text(block, "type") == "tool_use":
                self._origins[fields.text(block, "id")] = origin_of(block.get("input"))
            answered = answered or fields.text(block, "tool_use_id")
        return answered

    def _look_back(self, reach: int) -> None:
        """An earlier hook copied the call, and left its result for this one."""
        start, earlier = max(0, self._offset - reach), ToolCalls()
        with open(self._source, "rb") as file:
            file.seek(start)
            lines = file.read(self._offset - start).split(b"\n")
        calls = [line for line in lines if b'"tool_use"' in line or _TYPED.encode() in line]
        for record in jsonl.parse(b"\n".join(calls)):
            earlier._note(record)
        self._origins = earlier._origins | self._origins

    def origin(self, record: object) -> str:
        """The command or file behind the output in `record`, if it holds any."""
        answered = self._note(record)
        while answered and answered not in self._origins and self._reaches:
            self._look_back(self._reaches.pop(0))
        return self._origins.get(answered, "") if answered else ""
