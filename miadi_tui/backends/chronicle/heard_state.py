"""What has been heard in an episode: the kit's state file, and beside it our own record of each wake."""

import json
import os
import time
from typing import Any, NamedTuple

from miadi_tui.backends.chronicle.clone import short_name
from miadi_tui.backends.chronicle.settings import state_dir
from miadi_tui.backends.platform import clock, files, places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.processes import Process
from miadi_tui.backends.platform.store import LARGEST_DOCUMENT, Document

CATCH_UP_SECONDS = 15 * 60


class Wake(NamedTuple):
    """A listener's claim on a take. The takes of one wake share one."""

    pid: int
    started: str
    at: float
    replies: int  # how many the episode had by then
    agent_pid: int = 0
    agent_started: str = ""
    written: bool = False

    @property
    def under_way(self) -> bool:
        return Process(self.pid, self.started).alive

    @property
    def agent_alive(self) -> bool:
        return Process(self.agent_pid, self.agent_started).alive


def path(episode: str) -> str:
    return os.path.join(state_dir(), f"{episode}.json")


def wakes_folder() -> str:
    return places.state("takes", "wakes", short_name(state_dir()))


def _wakes(episode: str) -> Document:
    return Document(os.path.join(wakes_folder(), f"{episode}.json"))


def lock(episode: str) -> files.Lock:
    return files.Lock(os.path.join(state_dir(), f".{episode}.lock"))


def read_state(file: str) -> dict[str, Any] | None:
    try:
        content = json.loads(files.read_text(file, LARGEST_DOCUMENT))
        if not isinstance(content, dict) or content.get("version") != 1:
            raise ValueError("it is not version 1")
        for name in ("baseline", "delivered"):
            if not isinstance(keys := content.get(name), list) or set(map(type, keys)) - {str}:
                raise ValueError(f"{name} is not a list of keys")
    except FileNotFoundError:
        return None
    except (ValueError, RecursionError) as error:
        fix = "Repair it, or move it aside to take a new baseline."
        raise Problem(f"the state file {file} is damaged ({error})", fix) from None
    return content


class HeardState:
    """Change one only under `lock`. A renamed episode goes on from the files of its `former` name."""

    def __init__(self, episode: str, former: list[str]) -> None:
        self._episode = episode
        found = ((name, content) for name in (episode, *former) if (content := read_state(path(name))))
        name, content = next(found, (episode, None))
        own = _wakes(name).read() if content else {}
        self.exists = content is not None
        self._content = content or {
            "version": 1,
            "episode": episode,
            "createdAt": clock.iso(),
            "baseline": [],
            "delivered": [],
            "marksHeard": [],
        }
        self.created = clock.parse(self._content.get("createdAt")) or time.time()
        self.baseline = dict.fromkeys(self._content["baseline"])
        self.delivered = dict.fromkeys(self._content["delivered"])
        self.wakes = {key: Wake(*wake) for key, wake in own.get("wakes", {}).items()}
        # Set while the baseline lacks what upstream held at that time, because it could not be fetched.
        self.blind_at: float = own.get("blindAt", 0)
        self.unheard_again: list[str] = own.get("unheardAgain", [])  # by hand, meanwhile
        self._saved = (self._own(), self._shared()) if content and name == episode else (None, None)

    @property
    def handed_over(self) -> dict[str, Wake]:
        """The takes that our listener delivered, which a reply is owed to."""
        return {key: wake for key, wake in self.wakes.items() if wake.written and key in self.delivered}

    def _own(self) -> dict[str, Any]:
        again = list(self.unheard_again) if self.blind_at else []
        return {"wakes": dict(self.wakes), "blindAt": self.blind_at, "unheardAgain": again}

    def _shared(self) -> dict[str, Any]:
        lists = {"baseline": list(self.baseline), "delivered": list(self.delivered)}
        return {**self._content, "episode": self._episode, **lists}

    def save(self) -> None:
        """Ours first: a wake counts for nothing until the state file lists its take."""
        own, shared = self._own(), self._shared()
        if own != self._saved[0]:
            _wakes(self._episode).write(own)
        if shared != self._saved[1]:
            text = json.dumps(shared, indent=2, ensure_ascii=False) + "\n"
            files.write(path(self._episode), text.encode(errors="backslashreplace"))
        self._saved, self.exists = (own, shared), True
