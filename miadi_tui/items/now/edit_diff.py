"""An edit that an agent proposes, as a diff against the file as it is now."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby

from miadi_tui.backends.agents.asking import Edit
from miadi_tui.backends.platform import files
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import decode

AROUND = 3
LARGEST_FILE = 16 * files.MIB
_MOST_PAIRS = 250_000  # of lines that difflib may compare: its time grows faster than their number


def _same_at_start(old: Sequence[str], new: Sequence[str]) -> int:
    differing = (at for at, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))


def _runs(old: list[str], new: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Lines with their sign. A change too large to match up is all its old lines, then all its new."""
    start = _same_at_start(old, new)
    end = _same_at_start(old[start:][::-1], new[start:][::-1])
    before, after = old[start : len(old) - end], new[start : len(new) - end]
    yield " ", old[:start]
    if len(before) * len(after) > _MOST_PAIRS:
        yield from (("-", before), ("+", after))
    else:
        for tag, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes():
            yield from [(" ", before[a:b])] if tag == "equal" else [("-", before[a:b]), ("+", after[c:d])]
    yield " ", old[len(old) - end :]


def _patch(old: str, new: str, *, numbered: bool) -> str:
    """Only lines that stay as they are, far from any change, are left out."""
    runs = _runs(old.split("\n") if old else [], new.split("\n") if new else [])
    joined = [
        (sign, [line for _, lines in group for line in lines])
        for sign, group in groupby((run for run in runs if run[1]), lambda run: run[0])
    ]
    shown, passed = [], 0
    for at, (sign, lines) in enumerate(joined):
        passed += len(lines) if sign != "+" else 0
        head, tail = AROUND if at else 0, AROUND if at < len(joined) - 1 else 0
        if sign != " " or len(lines) <= head + tail:
            shown += [sign + line for line in lines]
            continue
        shown += [sign + line for line in lines[:head]]
        if tail:
            shown.append(f"@@ line {passed - tail + 1:,} @@" if numbered else "@@ … @@")
            shown += [sign + line for line in lines[-tail:]]
    return "\n".join(shown).removesuffix("\n ").replace("\r", "␍")


def describe(edit: Edit) -> tuple[str, str]:
    """A remark, if the diff needs one, and the diff."""
    try:
        now = decode(files.read_bytes(edit.path, LARGEST_FILE))
    except FileNotFoundError:
        remark = "The file does not exist." if edit.old else "A new file."
        return remark, _patch(edit.old or "", edit.new, numbered=False)
    except (OSError, ValueError, Problem):
        return "The file cannot be read from here.", _patch(edit.old or "", edit.new, numbered=False)
    if edit.old is None:
        return "Replaces the whole file.", _patch(now, edit.new, numbered=True)
    if edit.old not in now:
        now = now.replace("\r\n", "\n")  # an agent quotes such a file without its carriage returns
    if not edit.old or not (places := now.count(edit.old)):
        return "The file does not hold the old text.", _patch(edit.old, edit.new, numbered=False)
    remark = f"The same change in {places:,} places; this is the first." if edit.everywhere else ""
    return remark if places > 1 else "", _patch(now, now.replace(edit.old, edit.new, 1), numbered=True)
