"""One session's capture folder, open for writing. Whatever it is given must be redacted already."""

import os

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.platform import clock, files


class SessionFolder:
    def __init__(self, path: str, patience: float = 5) -> None:
        self.path = path
        self.patience = patience  # seconds to wait for a lock before writing regardless
        self.mode = files.mode_within(os.path.dirname(path))

    def file(self, *parts: str) -> str:
        return os.path.join(self.path, *parts)

    def append(self, name: str, lines: bytes, *, sync: bool = False) -> None:
        files.append(self.file(name), lines, mode=self.mode, sync=sync, wait=self.patience)

    def write(self, name: str, content: str | bytes, *, replace: bool = True) -> None:
        files.write(self.file(name), content, mode=self.mode, sync=False, replace=replace)

    def log(self, stem: str, line: bytes, snapshot_suffix: str = "") -> None:
        """Add to a log, and replace its snapshot if it has one."""
        self.append(capture_paths.event_log(self.path, stem), line)
        if snapshot_suffix:
            self.write(f"last_claude_{stem}{snapshot_suffix}", line)

    def mark_open(self, transcript: str) -> None:
        """Put the session on the list that a sweep reads, in case this is its last hook."""
        mark = capture_paths.open_sessions(os.path.basename(self.path))
        places = os.fsencode(f"{self.path}\0{transcript}")
        if not os.path.exists(mark) or files.read_bytes(mark, files.MIB) != places:
            files.write(mark, places, sync=False)

    def trace(self, note: str) -> None:
        self.append("trace.log", f"{clock.iso()} {note}\n".encode(errors="replace"))

    def lock(self, name: str, wait: float | None) -> files.Lock:
        return files.Lock(self.file(name), wait, self.mode)
