"""Which episodes to read first at a launch: a guess at where the news is, made without opening a take."""

import os
from collections.abc import Iterable

from miadi_tui.backends.chronicle import heard_state, replies
from miadi_tui.backends.chronicle.clone import Clone
from miadi_tui.backends.chronicle.reply_matching import take_of
from miadi_tui.backends.chronicle.settings import state_dir
from miadi_tui.backends.platform import files
from miadi_tui.backends.platform.problem import Problem


def _changed_at(path: str) -> int:
    return stamp[2] if (stamp := files.stamp(path)) else 0


def _has_unknown_takes(captures: str, state_file: str) -> bool:
    """An episode that nobody has listened to has none: its takes are baseline, unless they are recent."""
    try:
        state = heard_state.read_state(state_file)
        known = {*map(take_of, state["baseline"] + state["delivered"])} if state else None
        return known is not None and not known.issuperset(os.listdir(captures))
    except (Problem, OSError):
        return False


def likeliest_first(root: str, names: Iterable[str], clone: Clone) -> list[str]:
    """Those with a sign of news, then the rest. Within each, where a take was last added comes first."""
    states, wakes, answers = state_dir(), heard_state.wakes_folder(), replies.folder()

    def promise(name: str) -> tuple[bool, int]:
        captures, head = f"{root}/{name}/captures", clone.head.get(name)
        unmerged = clone.upstream.get(name, head) != head
        unanswered = _changed_at(f"{wakes}/{name}.json") > _changed_at(f"{answers}/{name}.jsonl")
        news = unmerged or unanswered or _has_unknown_takes(captures, f"{states}/{name}.json")
        return news, _changed_at(captures)

    return sorted(names, key=promise, reverse=True)
