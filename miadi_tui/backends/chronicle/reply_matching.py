"""Which reply answers which take."""

from collections.abc import Mapping, Sequence

from miadi_tui.backends.chronicle.heard_state import Wake
from miadi_tui.backends.chronicle.replies import Reply


def take_of(key: str) -> str:
    return key.rpartition(":")[0]


class Answers:
    """A reply answers the take it names, and the others of the same wake. Naming none, the wake before it."""

    def __init__(self, replies: Sequence[Reply], wakes: Mapping[str, Wake]) -> None:
        self._replies, self._wakes = replies, wakes
        self._by_take: dict[str | None, list[int]] = {}
        self._by_wake: dict[Wake | None, list[int]] = {}
        self._first: dict[str, Wake] = {}
        last: dict[str | None, Wake] = {}
        coming = sorted(wakes.items(), key=lambda pair: pair[1].at)
        for key, wake in coming:
            self._first.setdefault(take_of(key), wake)
        coming.reverse()
        for line, reply in enumerate(replies):
            while coming and coming[-1][1].replies <= line:
                key, wake = coming.pop()
                last[take_of(key)] = last[None] = wake
            self._by_take.setdefault(reply.take, []).append(line)
            self._by_wake.setdefault(last.get(reply.take), []).append(line)

    def _lines(self, take: str, key: str) -> tuple[Sequence[int], Sequence[int]]:
        """Those that name the take, and those that answer its wake."""
        named = self._by_take.get(take, [])
        if not (wake := self._wakes.get(key)):
            return named, []
        # New English text wakes again, and what was said to the old text does not answer it.
        return named if self._first[take] == wake else [], self._by_wake.get(wake, [])

    def exist_for(self, take: str, key: str) -> bool:
        return any(self._lines(take, key))

    def to(self, take: str, key: str) -> list[Reply]:
        named, of_wake = self._lines(take, key)
        return [self._replies[line] for line in sorted({*named, *of_wake})]
