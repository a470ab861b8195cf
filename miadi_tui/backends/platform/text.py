"""Outside text, made safe to show. Hooks import this, so its patterns compile on first use."""

import re

_CONTROLS = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_ACCENTS = "[\u0300-\u036f]"


def decode(data: bytes | bytearray) -> str:
    """What a program or a file gave us: UTF-8, without a BOM, and `�` for each byte that is not."""
    return data.decode(errors="replace").removeprefix("\ufeff")


def _picture(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(0x2400 + code) if code < 0x20 else "␡" if code == 0x7F else f"\\u{code:04x}"


def visible(text: str) -> str:
    """Escapes, other controls and direction overrides as marks one can see. Lines and tabs stay."""
    return re.sub(_CONTROLS, _picture, text.replace("\r\n", "\n"))


def one_line(text: str, most: int = 300) -> str:
    """The start of `text`, visible, on a single line."""
    start = " ".join(text.lstrip()[: most * 4].split())
    return visible(start if len(start) <= most else start[: most - 1] + "…")


def storable(text: str) -> str:
    """Without the half surrogate pairs that JSON and file names can hold, and UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def fold(text: str) -> str:
    """For matching: case and accents do not matter."""
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    plain = re.sub(_ACCENTS, "", normalize("NFKD", text)).casefold()
    return plain.replace("œ", "oe").replace("æ", "ae").replace("’", "'")


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
