"""What counts as a word, for the index, for ranking and for marking."""

import re
from collections.abc import Sequence
from functools import lru_cache

from miadi_tui.backends.platform.text import fold, one_line

SHORTEST_PREFIX = 3
MOST_WORDS = 16
_BEFORE, _EXCERPT = 20, 200
# Thai, kana, Han and Hangul: a word need not end at a space, so each sign is indexed by itself.
_UNSPACED = "\u0e01-\u0e5b\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f"


def _has_signs(text: str) -> bool:
    return not text.isascii() and max(text) >= "\u0e01" and any(map(_is_sign, set(text)))


def _is_sign(letter: str) -> bool:
    return letter >= "\u0e01" and letter.isalpha() and bool(re.match(f"[{_UNSPACED}]", letter))


def folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    return normalize("NFC", fold(text))  # が is not か


def tokens(plain: str) -> str:
    """Folded text, with a space wherever a word may start."""
    return " ".join(re.split(f"([{_UNSPACED}])", plain)) if _has_signs(plain) else plain


def words_of(typed: str) -> tuple[str, ...]:
    words = folded(one_line(typed, 1000)).split()
    return tuple(word for word in words if any(map(str.isalnum, word)))[:MOST_WORDS]


def expression(words: Sequence[str], prefixes: bool) -> str:
    """For FTS5. Each word is quoted, so nothing typed is query syntax."""
    return " ".join(
        '"' + tokens(word).replace('"', '""') + ('"*' if prefixes and len(word) >= SHORTEST_PREFIX else '"')
        for word in words
    )


def _is_edge(text: str, at: int) -> bool:
    pair = text[max(at - 1, 0) : at + 1]
    return len(pair) < 2 or not pair.isalnum() or any(map(_is_sign, pair))


@lru_cache(maxsize=64)
def _parts(words: tuple[str, ...]) -> list[str]:
    """As the index has them: `dry-run` also matches `dry run`."""
    return ["".join(each if each.isalnum() else " " for each in word).strip() for word in words]


def _places(plain: str, word: str, most: int) -> list[tuple[int, int]]:
    found: list[tuple[int, int]] = []
    at = -1
    while len(found) < most and (at := plain.find(word, at + 1)) >= 0:
        end = at + len(word)
        if _is_edge(plain, at) and (len(word) >= SHORTEST_PREFIX or _is_edge(plain, end)):
            found.append((at, end))
    return found


def _all_places(plain: str, words: tuple[str, ...], most: int) -> list[tuple[int, int]]:
    return sorted(
        place
        for word, parts in zip(words, _parts(words), strict=True)
        for place in _places(plain, word, most)
        or [each for part in parts.split() for each in _places(plain, part, most)]
    )


def _unfolded(text: str, plain: str, at: int) -> int:
    """Folding changes a few lengths: œ, …"""
    if len(plain) == len(text):
        return at
    low, high = 0, len(text)
    while low < high:  # each step folds only the half that it passes
        middle = (low + high) // 2
        if (size := len(folded(text[low : middle + 1]))) <= at:
            low, at = middle + 1, at - size
        else:
            high = middle
    return low


def marks(text: str, words: tuple[str, ...]) -> list[tuple[int, int]]:
    """Where the words stand in a line, in order and without overlap."""
    text = text.replace("…", ".")  # most excerpts have one, and its fold is longer, which is slow to undo
    plain, found = folded(text), list[tuple[int, int]]()
    for start, end in _all_places(plain, words, 50):
        start, end = _unfolded(text, plain, start), _unfolded(text, plain, end)
        if found and start <= found[-1][1]:
            start, end = found[-1][0], max(end, found.pop()[1])
        found.append((start, end))
    return found


def first_match(text: str, plain: str, words: tuple[str, ...]) -> int:
    """Of the phrase, or else of the longest word, which tells most."""
    for word in sorted(words, key=len, reverse=True):
        if places := _places(plain, " ".join(words), 1) or _all_places(plain, (word,), 1):
            return _unfolded(text, plain, places[0][0])
    return 0


def excerpt(text: str, at: int) -> str:
    start = text.find(" ", at - _BEFORE, at) + 1 or at if at > _BEFORE else 0
    return ("…" if start else "") + one_line(text[start : start + 4 * _EXCERPT], _EXCERPT)


def relevance(plain: str, words: tuple[str, ...]) -> float:
    """As in BM25, repeats count less and less, and for less in a long text. The very phrase counts double."""
    if not words:
        return 1
    damping = 0.9 + len(plain) // 150 / 10
    repeats = [plain.count(word) or 1 for word in words]
    phrase = _places(plain, " ".join(words), 1)
    exact = 2 if phrase and _is_edge(plain, phrase[0][1]) else 1
    return exact * sum(count / (count + damping) for count in repeats) / len(words)
