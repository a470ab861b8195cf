"""What there is to search, as units that are read again only when their stamp changes."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby
from typing import NamedTuple

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.agents.claude import transcripts
from miadi_tui.backends.chronicle import bundle_index, episode_reader, episodes, replies
from miadi_tui.backends.chronicle.take import Take
from miadi_tui.backends.diary import entries, entry_text
from miadi_tui.backends.diary import settings as diary_settings
from miadi_tui.backends.network import message_log, protocol
from miadi_tui.backends.network import settings as network_settings
from miadi_tui.backends.platform import clock, fields, files, jsonl
from miadi_tui.backends.search.search_index import Text, TextKind
from miadi_tui.backends.takes import all_episodes

STEP_BYTES = 4 * files.MIB
_LOGS: tuple[tuple[str, str, TextKind], ...] = (
    ("user_inputs", "prompt", "prompt"),
    ("AssistantResponse", "last_assistant_message", "answer"),
)


class IndexStep(NamedTuple):
    """Texts, and the unit's stamp once they are in."""

    stamp: str
    texts: Iterable[Text]
    afresh: bool = True  # drop what the unit held before


class Unit(NamedTuple):
    name: str
    steps: Callable[
        [str], Iterable[IndexStep]
    ]  # from the stamp that the index holds; none if that is current


def _whole(name: str, stamp: object, read: Callable[[], Iterable[Text]]) -> Unit:
    return Unit(name, lambda known: [] if known == repr(stamp) else [IndexStep(repr(stamp), list(read()))])


def _take_texts(found: list[Take]) -> Iterator[Text]:
    for take in found:
        words = "\n\n".join(output.text.strip() for output in episode_reader.bundle_of(take).outputs)
        yield Text("take", take.id, take.episode.label, take.when, words)


def takes() -> Iterator[Unit]:
    every, _ = all_episodes.read_all(episodes.root(), fetch=False)
    for episode, group in groupby(every, lambda take: take.episode):
        found = list(group)
        yield _whole(
            episode.name, (len(found), files.stamp(bundle_index.path(episode))), partial(_take_texts, found)
        )


def _reply_texts(episode: str) -> Iterator[Text]:
    label = str(episodes.parts(episode)[0] or episode)
    for reply in replies.read(episode):
        yield Text(
            "reply", f"take:{episode}/{reply.take or ''}", label, clock.parse(reply.at) or 0, reply.text
        )


def _listed(folder: str) -> list[os.DirEntry[str]]:
    with suppress(FileNotFoundError):
        return list(os.scandir(folder))
    return []


def take_replies() -> Iterator[Unit]:
    for name in sorted(file.name[:-6] for file in _listed(replies.folder()) if file.name.endswith(".jsonl")):
        yield _whole(name, files.stamp(replies.path(name)), partial(_reply_texts, name))


def _entry_texts(entry: entries.Entry) -> Iterator[Text]:
    yield Text("diary", entry.id, entry.title, entry.date, entry_text.split(entry.text()).body)


def diary() -> Iterator[Unit]:
    for entry in reversed(entries.EntryFolder(diary_settings.folder()).entries()):
        if not entry.problem:
            yield _whole(entry.path, entry.digest, partial(_entry_texts, entry))


def _message_texts(kept: message_log.MessageLog, project: str, page: int) -> Iterator[Text]:
    for message, prompt, _, thread in kept.page(project, page):
        answer = "" if message.response is None else protocol.as_text(message.response)
        words = "\n\n".join(filter(None, (prompt, answer, message.error)))
        label = f"{message.sender_name} → {message.target_name}"
        yield Text("message", f"thread:{thread}", label, message.created_at, words)


def messages() -> Iterator[Unit]:
    if message_log.stamp():
        kept, project = message_log.MessageLog(), network_settings.PROJECT()
        for page, stamp in kept.pages(project).items():
            yield _whole(f"{project}/{page}", stamp, partial(_message_texts, kept, project, page))


def _log_steps(path: str, field: str, kind: TextKind, known: str) -> Iterator[IndexStep]:
    """A log only grows, so its stamp is its inode and how far it has been read."""
    facts, session = os.stat(path), os.path.basename(os.path.dirname(path))
    inode, offset = map(int, known.split() or (0, 0))
    afresh = inode != facts.st_ino or offset > facts.st_size
    offset = 0 if afresh else offset
    while afresh or offset < facts.st_size:
        records, reached = jsonl.follow(path, offset, STEP_BYTES)
        if reached == offset and not afresh:
            return
        said = [(record, words) for record in records if (words := fields.text(record, field))]
        texts = [
            Text(kind, f"session:{session}", _session_label(record), facts.st_mtime, words)
            for record, words in said
            if not words.startswith(transcripts.NOTIFICATION)
        ]
        yield IndexStep(f"{facts.st_ino} {reached}", texts, afresh)
        offset, afresh = reached, False


def _session_label(record: dict[str, object]) -> str:
    return fields.text(record, "session_title") or os.path.basename(fields.text(record, "cwd"))


def captures() -> Iterator[Unit]:
    folders = [folder for folder in _listed(capture_paths.root()) if folder.is_dir(follow_symlinks=False)]
    for folder in sorted(folders, key=lambda folder: (folder.stat().st_mtime, folder.name)):
        for stem, field, kind in _LOGS:
            if os.access(path := capture_paths.event_log(folder.path, stem), os.R_OK):
                yield Unit(path, partial(_log_steps, path, field, kind))


EVERY: dict[str, Callable[[], Iterator[Unit]]] = {
    "diary": diary,
    "replies": take_replies,
    "messages": messages,
    "takes": takes,
    "captures": captures,
}
