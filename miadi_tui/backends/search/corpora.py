"""What there is to search, as units that are read again only when their stamp changes."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby
from typing import NamedTuple

from miadi_tui.backends.chronicle import bundle_index, episode_reader, episodes, replies
from miadi_tui.backends.chronicle.take import Take
from miadi_tui.backends.diary import entries, entry_text
from miadi_tui.backends.diary import settings as diary_settings
from miadi_tui.backends.network import message_log, protocol
from miadi_tui.backends.network import settings as network_settings
from miadi_tui.backends.platform import clock, files
from miadi_tui.backends.search.search_index import About, Text
from miadi_tui.backends.takes import all_episodes


class Unit(NamedTuple):
    name: str
    stamp: str
    at: float  # about when it last changed, so that the newest can go first
    read: Callable[[], tuple[About, list[Text]]]


def _whole(
    name: str, stamp: object, at: float, read: Callable[[], Iterable[Text]], episode: str = ""
) -> Unit:
    return Unit(name, repr(stamp), at, lambda: (About(episode=episode), list(read())))


def _take_texts(found: list[Take]) -> Iterator[Text]:
    for take in found:
        words = "\n\n".join(output.text.strip() for output in episode_reader.bundle_of(take).outputs)
        yield Text("take", take.id, take.episode.label, take.when, words)


def takes() -> Iterator[Unit]:
    every, _ = all_episodes.read_all(episodes.root(), fetch=False)
    for episode, group in groupby(every, lambda take: take.episode):
        found = list(group)
        stamp, at = (len(found), files.stamp(bundle_index.path(episode))), max(take.when for take in found)
        yield _whole(episode.name, stamp, at, partial(_take_texts, found), episode.name)


def _reply_texts(episode: str) -> Iterator[Text]:
    label = str(episodes.parts(episode)[0] or episode)
    for reply in replies.read(episode):
        yield Text(
            "reply", f"take:{episode}/{reply.take or ''}", label, clock.parse(reply.at) or 0, reply.text
        )


def listed(folder: str) -> list[os.DirEntry[str]]:
    with suppress(FileNotFoundError):
        return list(os.scandir(folder))
    return []


def take_replies() -> Iterator[Unit]:
    for name in sorted(file.name[:-6] for file in listed(replies.folder()) if file.name.endswith(".jsonl")):
        if stamp := files.stamp(replies.path(name)):
            yield _whole(name, stamp, stamp[2] / 1e9, partial(_reply_texts, name), name)


def _entry_texts(entry: entries.Entry) -> Iterator[Text]:
    yield Text("diary", entry.id, entry.title, entry.date, entry_text.split(entry.text()).body)


def diary() -> Iterator[Unit]:
    for entry in reversed(entries.EntryFolder(diary_settings.folder()).entries()):
        if not entry.problem:
            yield _whole(entry.path, entry.digest, entry.date, partial(_entry_texts, entry))


def _message_texts(kept: message_log.MessageLog, project: str, page: int) -> Iterator[Text]:
    for message, prompt, _, thread in kept.page(project, page):
        answer = "" if message.response is None else protocol.as_text(message.response)
        words = "\n\n".join(filter(None, (prompt, answer, message.error)))
        label = f"{message.sender_name} → {message.target_name}"
        yield Text("message", f"thread:{thread}", label, message.created_at, words)


def messages() -> Iterator[Unit]:
    if message_log.stamp():
        kept, project = message_log.MessageLog(), network_settings.PROJECT()
        now = time.time()
        for page, stamp in sorted(kept.pages(project).items(), reverse=True):
            yield _whole(f"{project}/{page}", stamp, now, partial(_message_texts, kept, project, page))
