"""The flags of an agent's command line."""

from collections.abc import Sequence
from typing import NamedTuple

Option = tuple[str, ...]  # a flag with its values


def without(options: Sequence[Option], *flags: str) -> list[Option]:
    """Less those flags, whether a value follows one or is joined to it."""
    return [option for option in options if option[0].partition("=")[0] not in flags]


class FlagRules(NamedTuple):
    """How to read a command line, in order to repeat it on a resume."""

    switches: frozenset[str] = frozenset()  # take no value
    values: frozenset[str] = frozenset()  # take the next word, whatever it is
    optional: frozenset[str] = frozenset()  # take the next word, unless it is a flag
    lists: frozenset[str] = frozenset()  # take every word up to the next flag
    dropped: frozenset[str] = frozenset()  # pick or make a conversation, or carry a prompt
    harmless: frozenset[str] = frozenset()  # run no program and grant no permission
    overriding: frozenset[str] = frozenset()  # grant a permission that no later flag takes back
    paths: frozenset[str] = frozenset()  # may name files, from the folder where it was launched
    commands: frozenset[str] = frozenset()  # subcommands that the flags after them belong to

    @classmethod
    def of(cls, **listed: str) -> "FlagRules":
        """Each set as words with spaces between."""
        return cls(**{name: frozenset(words.split()) for name, words in listed.items()})
