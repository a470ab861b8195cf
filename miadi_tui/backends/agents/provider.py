"""The variables that send an agent's conversation to one provider or another. Hooks import this."""

import os
import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Provider(NamedTuple):
    """What one launch had. Empty for the agent's usual provider."""

    variables: tuple[tuple[str, str], ...] = ()  # to set again
    withheld: tuple[str, ...] = ()  # a mark of each secret, which is never stored


def mark(name: str, value: str) -> str:
    """Sixteen bits tell one key from another, and are of no help in guessing either."""
    return f"{name}:{zlib.crc32(os.fsencode(value)) & 0xFFFF:04x}"


def lacking(marks: Sequence[str], environment: Mapping[str, str]) -> list[str]:
    """The names of the variables that are not as marked."""
    named = [(each.partition(":")[0], each) for each in marks]
    return [name for name, each in named if mark(name, environment.get(name, "")) != each]


class ProviderRules(NamedTuple):
    routes: Sequence[str] = ()  # choose the provider
    details: Sequence[str] = ()  # mean something once one is chosen
    secrets: Sequence[str] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return *self.routes, *self.details, *self.secrets

    def read(self, environment: Mapping[str, str]) -> Provider:
        if not any(map(environment.get, self.routes)):
            return Provider()
        given = {name: value for name in self.names if (value := environment.get(name))}
        # An address may carry a password or a key.
        hidden = [
            name
            for name, value in given.items()
            if name in self.secrets or ("://" in value and ("@" in value or "?" in value))
        ]
        plain = tuple(pair for pair in given.items() if pair[0] not in hidden)
        return Provider(plain, tuple(mark(name, given[name]) for name in hidden))
