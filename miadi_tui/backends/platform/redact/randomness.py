"""A string that looks random is hidden, unless `harmless` knows it. Every text comes through here."""

from functools import lru_cache
from itertools import pairwise

from miadi_tui.backends.platform.redact import harmless, vendors
from miadi_tui.backends.platform.redact.scan import Scan, mixed_case, pattern

_LEAST = 16
_DATA = 2000  # a longer run is a picture or an archive
_ALNUM = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
_SIGNS = b"!#$%^&*@~+"
_RUNS = bytes(ord("w") if byte in _ALNUM + b"_-+/" else ord(" ") for byte in range(256))
_SHAPES = bytes(
    ord("0" if byte in _ALNUM[52:] else "a" if byte in _ALNUM else "!" if byte in _SIGNS else " ")
    for byte in range(256)
)
# Each letter, then those that often follow it in words and names.
_USUAL = (
    "abcdfgiklmnprstuvwxy baeijlorsuy cacehiklorstuy dadeilorsuy eabcdefglmnpqrstvwxy faefilortu "
    "gaeghilnorsu haeiortu iabcdefglmnoprstvxz jaeosu kaeis ladefilopstuy mabeilmopsu nacdefgiklnopstuvy "
    "oabcdfgiklmnoprstuvwx paehiloprstuy qu racdefgiklmnorstuvy saceghiklopstuy tacehilmoprstuy "
    "uabcdefgilmnprst vaeio waehinors xceipt yelmnpst zaeio"
)
_PAIRS = {row[0] + letter for row in _USUAL.split() for letter in row[1:]}
_MIXED_IN = r"0(?:(?<=[a!]0)|(?=[a!]))(?:(?<=[^ ]{5})|(?=[^ ]{4}))"  # a digit among letters, in `_SHAPES`
_WORD_AND_NUMBER = r"(?:[A-Z][a-z]{4,11}|[a-z][0134]{1,2}[a-z]{4,9})\d{4}"  # as people make passwords
_NUMBERED = (
    "Issue",
    "Windows",
    "Python",
    "Studio",
    "Server",
    "Office",
    "Script",
    "Error",
    "Episode",
    "Ticket",
)
_INTEGRITY = ("sha1-", "sha256-", "sha384-", "sha512-")
_UUID = r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def surprise(word: str) -> float:
    """The share of neighbours that no word would join: about 0.7 when generated, under 0.4 in names."""
    odd = pairs = 0
    for first, second in pairwise(word):
        if first.isalpha() and second.isalpha():
            odd += (first.islower() and second.isupper()) or (first + second).lower() not in _PAIRS
        elif first.isalnum() and second.isalnum():
            odd += first.isdigit() != second.isdigit()
        else:
            continue
        pairs += 1
    return odd / max(pairs, 1)


def _patterned(word: str) -> bool:
    """An alphabet, or a few characters over and over."""
    steps = sum(abs(ord(first) - ord(second)) <= 1 for first, second in pairwise(word.lower()))
    counted = any(run in word.lower() for run in ("abcdef", "123456", "uvwxyz", "qwerty", "010203"))
    return counted or steps > len(word) * 0.5 or len(set(word)) < min(8, len(word) // 2)


def _in_words(word: str) -> bool:
    """A name in camel case, whose acronyms and numbers would make it look random."""
    spelled = [each for each in pattern(r"[A-Z]?[a-z]{2,}").findall(word) if not surprise(each)]
    longest = max(map(len, spelled), default=0)
    return mixed_case(word) and (longest >= 7 or (longest >= 4 and sum(map(len, spelled)) >= len(word) * 0.4))


def _is_hex(word: str) -> bool:
    return not word.lower().strip("0123456789abcdef") and not word.isdigit() and not mixed_case(word)


@lru_cache(4096)
def kind(word: str) -> tuple[str, int]:
    """`uuid`, `hex`, `token` or nothing, and the length of the random part."""
    pieces = word.replace("_", "-").replace("+", "-").replace("/", "-").split("-")
    if len(word) >= 36 and len(pieces) >= 5 and pattern(_UUID).search(word):
        return "uuid", 36
    longest = max(pieces, key=len)
    if (
        longest.startswith("0x")
        and len(longest) < 66
        and _is_hex(longest[2:].partition("p")[0].rstrip("ULul").lower() + "f")
    ):
        return "", 0  # a number
    if len(longest) >= _LEAST and _is_hex(digits := longest.removeprefix("0x")):
        return ("", 0) if _patterned(digits) or sum(map(str.isalpha, digits)) < 3 else ("hex", len(digits))
    if len(longest) >= 32 and _is_hex(longest[-30:]) and not _patterned(longest):  # after a vendor's letters
        return "token", len(longest)
    judged = longest if len(longest) >= _LEAST else word
    if (odd := surprise(judged)) < 0.42 or _patterned(judged) or (odd < 0.6 and _in_words(judged)):
        return "", 0
    if len(longest) >= _LEAST and (len(longest) >= 24 or odd >= 0.5):
        return "token", len(longest)
    if len(pieces) > 1 and len(word) >= 20:
        # Base64 breaks at its signs. A licence or a recovery code comes in even groups.
        grouped = len(pieces) >= 4 and len(set(map(len, pieces))) == 1 and len(longest) >= 4
        dense = mixed_case(word) and len(word) >= 6 * len(pieces)
        if (grouped or dense) and surprise(word) >= 0.5:
            return "token", len(word)
    return "", 0


def _parts(run: str) -> list[tuple[int, int]]:
    """A slash parts the names of a path, but is a digit of base64."""
    spans: list[tuple[int, int]] = []
    at, joins = 0, False
    for part in run.split("/"):
        plain = len(part) >= 3 and part.isalpha() and part[1:].islower() and surprise(part) < 0.3
        named = ("-" in part or "_" in part) and not (mixed_case(part) and surprise(part) >= 0.45)
        alone = plain or named or (len(part) >= 12 and not mixed_case(part))
        start = spans.pop()[0] if joins and not alone else at
        spans.append((start, at + len(part)))
        at, joins = at + len(part) + 1, not alone
    return [(start, end) for start, end in spans if end - start >= _LEAST]


def _past_escape(text: str, start: int) -> int:
    r"""`\n`, `%20` and colour codes end in letters or digits, which join the word after them."""
    if not start or text[start - 1] not in "\\%[;":
        return start
    escape = pattern(r"\\(?:[nrt]|u[0-9a-fA-F]{4})|%[0-9A-F]{2}|[\[;][0-9]{0,3}[mK]").match(text, start - 1)
    return escape.end() if escape else start


def _judge(scan: Scan, start: int, end: int) -> None:
    text = scan.text
    start = end - len(text[start:end].lstrip("-"))  # a removed line of a diff, or a shell default
    if vendors.hide(scan, start, end):
        return
    if end - start > _DATA and not scan.strict:
        return
    sort, length = kind(text[start : min(end, start + _DATA)])
    if not sort or (not scan.strict and harmless.known(scan, start, end, sort, length)):
        return
    if sort == "uuid" and (found := pattern(_UUID).search(text, start, end)):
        start, end = found.span()
    while text.startswith("=", end) and sort == "token" and not text[end + 1 : end + 2].isalnum():
        end += 1
    scan.hide(start, end)


def _long(scan: Scan) -> None:
    text, runs, least = scan.text, scan.narrow.translate(_RUNS) + b" ", b"w" * _LEAST
    end = 0
    while (start := runs.find(least, end)) >= 0:
        end = runs.find(b" ", start)
        run = text[start:end]
        if run.islower() and "_" in run and run.replace("_", "").isalpha():  # most long words are such names
            continue
        start = _past_escape(text, start)
        if (
            "/" not in run
            or run.startswith(_INTEGRITY)
            or ("+" in run and (len(run) > _DATA or surprise(run[:200]) >= 0.6))
        ):
            _judge(scan, start, end)
        else:
            for first, last in _parts(text[start:end]):
                _judge(scan, start + first, start + last)


def _password(word: str) -> bool:
    """Too short for a token, so it must mix small letters, capitals and digits."""
    if pattern(_WORD_AND_NUMBER).fullmatch(word):
        return not word.startswith(_NUMBERED) and surprise(word[:-4]) < 0.5 and not _is_hex(word)
    if not ((mixed_case(word) or word.endswith("!")) and any(map(str.isdigit, word))) or _patterned(word):
        return False
    if word.isalnum():
        return (
            12 <= len(word) < _LEAST
            and surprise(word) >= 0.54
            and not (word.startswith("0x") or _in_words(word))
        )
    if pattern(r"%[0-9A-F]{2}|%\d*[sdxX]|@\d|^[$@&*]|\$[A-Z_]{3}").search(word) and surprise(word) < 0.6:
        return False
    typed = pattern(r"[A-Z][a-z]{3,}(?:[!@$*]\d{2,4}!?|\d{2,4}[!@#$*]+)|[A-Za-z][a-z0-9@$]{6,}\d!").fullmatch(
        word
    )
    return typed is not None or (len(word) >= 11 and surprise(word) >= 0.4 and mixed_case(word))


def _short(scan: Scan) -> None:
    text, shapes = scan.text, scan.narrow.translate(_SHAPES).decode() + " "
    end = 0
    while digit := pattern(_MIXED_IN).search(shapes, end):
        start, end = shapes.rfind(" ", 0, digit.start()) + 1, shapes.find(" ", digit.start())
        if not 9 <= end - start <= 40 or text[start - 1 : start] not in " \t\n\"'`=:,|>(":
            continue
        last = end
        if text[end : end + 1] in ("/", ".", ":") and text[start - 1] == ":" and "@" in text[start:end]:
            last = text.rindex("@", start, end)  # user:password@host
        apart = text[last : last + 1] in " \t\r\n\"'`,;|<)@" or text[last : last + 2].rstrip() == "."
        if apart and _password(text[start:last]) and not harmless.known(scan, start, last, "short", 0):
            scan.hide(start, last)


def find(scan: Scan) -> None:
    _long(scan)
    _short(scan)
    if scan.strict:  # short commits and ids too
        for found in pattern(r"(?<![A-Za-z0-9])[A-Za-z0-9]{7,15}(?![A-Za-z0-9])").finditer(scan.text):
            word = found[0]
            generated = _is_hex(word) or (len(word) >= 10 and surprise(word) >= 0.65)
            if generated and not word.isalpha():
                scan.hide(*found.span())
