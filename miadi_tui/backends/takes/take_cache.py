"""The rows that the console last showed, so that it can show them again at once."""

import os
from contextlib import suppress
from typing import Any

from miadi_tui.backends.chronicle.clone import short_name
from miadi_tui.backends.chronicle.episodes import Episode
from miadi_tui.backends.chronicle.settings import state_dir
from miadi_tui.backends.chronicle.take import Take
from miadi_tui.backends.platform import places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.store import Document
from miadi_tui.backends.takes.all_episodes import EpisodeTakes

_OWN = Take._fields.index("state")  # the fields from here on take few values, so rows share them


def _document(root: str) -> Document:
    return Document(places.cache("takes", f"{short_name(root + os.pathsep + state_dir())}.rows.json"))


def save(root: str, by_episode: list[EpisodeTakes]) -> None:
    shared: dict[tuple[Any, ...], int] = {}
    episodes = [
        (
            held.episode,
            [(take.id, *take[2:_OWN], shared.setdefault(take[_OWN:], len(shared))) for take in held.takes],
        )
        for held in by_episode
    ]
    with suppress(OSError):
        _document(root).write({"episodes": episodes, "shared": list(shared)}, sync=False)


def load(root: str) -> dict[str, EpisodeTakes]:
    by_episode = {}
    try:
        content = _document(root).read()
        shared = content["shared"]
        for fields, rows in content["episodes"]:
            episode = Episode(*fields)
            takes = [
                Take._make((id, episode, name, key, when, text, *shared[rest]))
                for id, name, key, when, text, rest in rows
            ]
            by_episode[episode.name] = EpisodeTakes(episode, takes)
    except (Problem, OSError, LookupError, TypeError, ValueError):  # only a cache
        return {}
    return by_episode
