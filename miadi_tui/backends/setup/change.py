"""What a plan is made of."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from miadi_tui.backends.platform import places, problem, user_file

KINDS: dict[str, type["Change"]] = {}


@dataclass(frozen=True)
class Change(ABC):
    """One step. Its fields are stored as JSON under its `kind`, and hold all that `revert` needs."""

    kind: ClassVar[str]

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            KINDS[cls.kind] = cls

    @property
    def edits(self) -> str:
        """The file to back up first, if any."""
        return ""

    @property
    def makes(self) -> str:
        """A folder that it creates, if any. Parents made for it go once all is undone."""
        return ""

    @staticmethod
    def meaning(text: str) -> object:
        """Equal for two texts of that file which differ only by what our own edits leave behind."""
        return text

    @abstractmethod
    def describe(self) -> str: ...

    @abstractmethod
    def describe_undo(self) -> str: ...

    @abstractmethod
    def apply(self) -> None: ...

    @abstractmethod
    def revert(self) -> None:
        """Take back our part alone. It may have been applied wholly, partly or not at all."""


@dataclass(frozen=True)
class FileChange(Change, ABC):
    path: str

    @property
    def edits(self) -> str:
        return self.path


class Unsupported(problem.Problem):
    """The host lacks what a part needs."""


class SwitchOffer(NamedTuple):
    """A switch from something of the kit's, which is the user's to decide."""

    name: str
    question: str
    losses: Sequence[str]


class Wishes(NamedTuple):
    chronicle: str = ""
    popup_key: str = ""
    window_key: str = ""
    accepts: Callable[[SwitchOffer], bool] = lambda _: False


@dataclass
class Part:
    """What one part of setup would do. It lists only what is not yet so."""

    name: str
    changes: list[Change] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    how_to_use: list[str] = field(default_factory=list)  # said last, once the part is in place
    offers: list[SwitchOffer] = field(default_factory=list)  # those not accepted
    skipped: str = ""
    failure: str = ""


@dataclass(frozen=True)
class OwnFile(FileChange):
    """A file that setup writes whole."""

    kind = "file"
    text: str
    purpose: str

    def describe(self) -> str:
        return f"Write {places.shorten(self.path)}: {self.purpose}"

    def describe_undo(self) -> str:
        return f"Remove {places.shorten(self.path)}, unless you have edited it"

    def apply(self) -> None:
        user_file.read(self.path).save(self.text)

    def revert(self) -> None:
        """The change log puts back what was there before, or removes the file."""

    def stands(self) -> bool:
        return user_file.read(self.path).text == self.text
