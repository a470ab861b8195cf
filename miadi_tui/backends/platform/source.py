"""What every system gives the console: a snapshot that stays current, and what in it awaits the user."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Generic, Literal, NamedTuple, Protocol, TypeVar

from miadi_tui.backends.platform.problem import Problem, explain

NeedKind = Literal["takes", "diary", "prompts", "agents"]


class Item(Protocol):
    """A frozen record that can be a row."""

    @property
    def id(self) -> str:
        """Unique across systems, and the same for as long as the thing exists: `take:<episode>/<take>`."""


class Need(NamedTuple):
    """An item that awaits the user."""

    item: Item
    kind: NeedKind
    why: str  # a word or two: "unheard", "permission", "failed"
    since: float
    blocks: bool = False  # someone cannot go on until the user acts
    expires: float | None = None
    occasion: str = ""  # tells it from a later need of the same item, for the same reason
    dialog_in: str = ""  # the session whose dialog this is; that session's request is queued in its place
    host: str = ""  # empty for this one
    alike: str = ""  # for another host's item: its id wherever else the same thing is listed

    @property
    def key(self) -> str:
        """Names this one call for attention, for snoozes and notices. Each new wait has a new key."""
        waited = f" {self.since:.0f}" if self.blocks else ""
        return f"{self.alike or self.item.id} {self.why}{waited}" + (
            f" {self.occasion}" if self.occasion else ""
        )


class Snapshot(Protocol):
    @property
    def needs(self) -> Sequence[Need]: ...

    @property
    def problems(self) -> Sequence[str]:
        """What is wrong with a part of the system, each with its fix, while the rest works."""


S = TypeVar("S", bound=Snapshot)


class NotInUse(Problem):
    """A system that is not set up on this host. That is no failure; the fix says how to start."""


class Source(ABC, Generic[S]):
    """One system, read on one thread. Creating one does no I/O, and reading marks nothing."""

    period: float = 30  # seconds between reads when nothing pokes
    catching_up = False  # the last `read` covered only a part, and more reads follow at once
    alone = False  # it may ask no other host: so two that list each other make no loop

    def __init__(self) -> None:
        self.poked = threading.Event()

    def recall(self) -> S | None:
        """A first snapshot from what is at hand, such as an index, if that is much quicker than `read`."""
        return None

    @abstractmethod
    def read(self) -> S:
        """The system as it is now, complete even without `start`. Cheap when little has changed."""

    def watched(self) -> Iterable[str]:
        """Files and folders (not their subfolders) whose change calls for a new read. Asked after each."""
        return ()

    def written(self, paths: Iterable[str]) -> None:
        """These have changed, among the `watched`. Called on the watch's thread."""
        self.poke()

    def start(self) -> None:
        """Begin background work (fetches, streams) on daemon threads that call `poke`."""

    def close(self) -> None:
        """End what `start` began, children included, promptly. Called from any thread, perhaps twice."""

    def poke(self) -> None:
        self.poked.set()


@contextmanager
def noted_in(problems: list[str]) -> Iterator[None]:
    """A part that cannot be read costs only what it holds."""
    try:
        yield
    except (Problem, OSError) as error:
        problems.append(explain(error))
