"""One text under examination, and the spans found secret so far."""

import re
from functools import cache

MARK = "[redacted]"
# What a stretch of text is expected to hold. The last is a command that handles a secret.
ANYTHING, HASHES, SECRETS, AMONG_WORDS = range(4)

# Write `(?>(?:x)*)`, never `(?:x)*+`: before Python 3.11.5 a possessive group matches wrongly.
pattern = cache(re.compile)  # compiled on first use: a hook cannot afford them all

_LOWER, _UPPER, _DIGITS = bytes(range(97, 123)), bytes(range(65, 91)), b"0123456789"
_WORD = _LOWER + _UPPER + _DIGITS + b"_-"
_WORDS = bytes(ord("w") if byte in _WORD else ord(" ") for byte in range(256))
_CLASSES = bytes.maketrans(_LOWER + _UPPER + _DIGITS, b"a" * 26 + b"A" * 26 + b"0" * 10)


class Scan:
    def __init__(self, text: str, label: str = "", *, strict: bool = False) -> None:
        self.label, self.strict = label, strict  # the label is the JSON key that the text stands under
        # One ASCII character for each of the original's, so that offsets agree in every view.
        self.narrow = narrow = text.encode("ascii", "replace")
        self.text = narrow.decode()
        self.lower = self.text.lower()
        self.words = narrow.translate(_WORDS)  # `w` for each letter, digit, `_` and `-`, else a space
        self._spans: list[tuple[int, int]] = []
        self._expected: bytearray | None = None

    def expect(self, start: int, end: int, what: int) -> None:
        self._expected = self._expected or bytearray(len(self.text))
        self._expected[start:end] = bytes([what]) * (end - start)

    def expects(self, at: int) -> int:
        return self._expected[at] if self._expected else ANYTHING

    def word_end(self, at: int) -> int:
        end = self.words.find(b" ", at)
        return len(self.words) if end < 0 else end

    def word(self, at: int) -> tuple[int, int]:
        return self.words.rfind(b" ", 0, at) + 1, self.word_end(at)

    def line_before(self, at: int) -> str:
        """What precedes `at` on its line, within 200 characters."""
        return self.text[max(0, at - 200) : at].rpartition("\n")[2]

    def hide(self, start: int, end: int) -> int:
        if start < end:
            self._spans.append((start, end))
        return end

    def merged(self) -> list[tuple[int, int]]:
        spans: list[tuple[int, int]] = []
        for start, end in sorted(self._spans):
            if spans and start <= spans[-1][1]:
                spans[-1] = spans[-1][0], max(end, spans[-1][1])
            else:
                spans.append((start, end))
        return spans


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def classes(text: str) -> bytes:
    """`a` for each small letter, `A` for each capital and `0` for each digit."""
    return text.encode("ascii", "replace").translate(_CLASSES)


def random_looking(text: str, least: int = 16) -> bool:
    """Generated strings change between small letters, capitals and digits far more often than names do."""
    if len(text) < least:
        return False
    shape = classes(text[:200])
    changes = sum(map(shape.count, (b"aA", b"a0", b"A0", b"0a", b"0A")))
    if changes >= len(shape) * (0.2 if b"0" in shape else 0.3):
        return True
    # By chance some change less often. They still lack the vowels of words.
    letters = len(shape) - shape.count(b"0")
    vowels = sum(map(text[:200].lower().count, "aeiouy"))
    return len(shape) >= 20 and changes >= len(shape) * 0.1 and text.isalnum() and vowels < letters * 0.3


def mixed_case(text: str) -> bool:
    """Hashes and most ids have one case."""
    return not text.islower() and not text.isupper()
