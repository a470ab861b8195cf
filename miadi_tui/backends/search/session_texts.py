"""Each session's texts, once: from its agent's transcript, our copy of that, and what the hooks captured."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from miadi_tui.backends.agents import bindings, capture_paths, registry
from miadi_tui.backends.agents.bindings import Bindings, Run
from miadi_tui.backends.agents.kind import AgentKind
from miadi_tui.backends.chronicle import agent_episode
from miadi_tui.backends.chronicle.settings import CHRONICLE_ROOT
from miadi_tui.backends.platform import clock, fields, jsonl
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.redact import redact
from miadi_tui.backends.platform.text import storable
from miadi_tui.backends.search import kept_talk
from miadi_tui.backends.search.corpora import Unit, listed
from miadi_tui.backends.search.kept_talk import Talk
from miadi_tui.backends.search.query import TextKind
from miadi_tui.backends.search.search_index import About, Text

_LOGS: tuple[tuple[str, str, TextKind], ...] = (
    ("user_inputs", "prompt", "prompt"),
    ("AssistantResponse", "last_assistant_message", "answer"),
)
_START = 200  # characters by which a text is known in another file


def _start(words: str) -> str:
    return " ".join(words.lstrip()[:_START].split())


def _began(capture: str) -> float:
    return min(file.stat(follow_symlinks=False).st_mtime for file in listed(capture))


def _captured(session: str, capture: str, spoken: Sequence[Text]) -> Iterator[tuple[Text, dict[str, object]]]:
    """What the hooks' logs hold and the conversation lacks. Only the timeline beside them has times."""
    known = {_start(text.text) for text in spoken}
    times: dict[str, list[float]] | None = None
    for stem, field, kind in _LOGS:
        path = capture_paths.event_log(capture, stem)
        records = jsonl.read(path) if os.access(path, os.R_OK) else []
        for record in records:
            words = fields.text(record, field)
            if not words.strip() or (sender := registry.DEFAULT.sender(words)) == "task":
                continue
            if known and (_start(words) in known or _start(redact(words)) in known):
                continue
            if times is None:
                times, began = {}, _began(capture)
                for event in jsonl.read(os.path.join(capture, capture_paths.EVENTS)):
                    if event.get("event") in ("UserPromptSubmit", "Stop", "SubagentStop"):
                        moments = times.setdefault(_start(fields.text(event, "text")), [])
                        moments.append(clock.parse(event.get("at")) or began)
            moments = times.get(_start(words), [])
            at = moments.pop(0) if moments else clock.parse(record.get("timestamp"))
            relayed = sender == "peer"
            amid = bool(at and spoken and spoken[0].at <= at <= spoken[-1].at)
            if (amid and not record.get("agent_id")) or (relayed and spoken):
                continue  # rewound, or there in other words
            at = at or (os.path.getmtime(path) if record is records[-1] else began)
            yield Text("notice" if relayed else kind, f"session:{session}", "", at, words), record


def _episode(run: Run | None, capture: str, folder: str) -> str:
    with suppress(Problem, OSError):
        own = (
            Bindings(complete=True, following=False).read(os.path.join(capture, capture_paths.BINDINGS))
            if capture
            else ()
        )
        if name := next((each.episode for each in (run, *reversed(own)) if each and each.episode), ""):
            return name
        return (agent_episode.resolve(CHRONICLE_ROOT(), folder) or {}).get("id", "")
    return ""


def _talk(session: str, own: Sequence[tuple[AgentKind, str]], capture: str, run: Run | None) -> Talk:
    talk = before = kept_talk.load(session)
    for kind, transcript in own:
        talk = kept_talk.caught_up(talk, kind, transcript)
    if own and talk.pieces:
        talk = talk._replace(episode=_episode(run, capture, talk.folder) or talk.episode)
        if talk != before:
            kept_talk.save(session, talk)
    elif capture and os.access(archive := os.path.join(capture, capture_paths.ARCHIVE), os.R_OK):
        talk = kept_talk.caught_up(talk, registry.named(talk.agent), archive)
    return talk


def _read(
    session: str, own: Sequence[tuple[AgentKind, str]], capture: str, run: Run | None
) -> tuple[About, list[Text]]:
    talk = _talk(session, own, capture, run)
    texts = [Text(each.kind, f"session:{session}", "", each.at, each.text, True) for each in talk.pieces]
    folder, title = talk.folder, talk.title
    if extra := list(_captured(session, capture, texts)) if capture else []:
        folder = folder or fields.text(extra[0][1], "cwd")
        title = title or next(
            filter(None, (fields.text(each, "session_title") for _, each in extra[::-1])), ""
        )
        texts = sorted([*texts, *(text for text, _ in extra)], key=lambda text: text.at)
    if run:
        folder, title = folder or run.cwd, title or ("" if run.unnamed else run.name)
    prompts = [text.text for text in texts if text.kind == "prompt"]
    about = About(
        folder,
        talk.episode or _episode(run, capture, folder),
        title or os.path.basename(folder),
        talk.agent or (run.agent if run else registry.DEFAULT.name),
        own[-1][1] if own else "",
        talk.auto_title or next((each for each in prompts if each[0] != "/"), "".join(prompts[:1])),
        max((text.at for text in texts), default=0),
    )
    return about, texts


def sessions() -> Iterator[Unit]:
    runs: Sequence[Run] = ()
    with suppress(Problem, OSError):
        runs = Bindings().read(capture_paths.bindings_path())
    latest = {run.session_id: run for run in runs}
    own: dict[str, dict[str, tuple[AgentKind, str]]] = {}
    for agent, config in sorted(bindings.config_folders(runs)):
        for session, path in (kind := registry.named(agent)).transcripts(config):
            own.setdefault(storable(session), {})[path] = kind, path
    captures = {
        storable(each.name): each.path
        for each in listed(capture_paths.root())
        if each.is_dir(follow_symlinks=False) and each.name != "data"
    }
    for session in {*own, *captures, *kept_talk.sessions()}:
        capture = captures.get(session, "")
        logs = [capture_paths.event_log(capture, stem) for stem, _, _ in _LOGS if capture]
        copies = [kept_talk.path(session), *([f"{capture}/{capture_paths.ARCHIVE}"] if capture else [])]
        found = {}
        for path in (*own.get(session, copies), *logs):
            with suppress(OSError):
                found[path] = os.stat(path)
        if found:
            paths = sorted(found.keys() & own.get(session, {}), key=lambda path: found[path].st_mtime)
            yield Unit(
                session,
                repr([(each.st_ino, each.st_size, each.st_ctime_ns) for _, each in sorted(found.items())]),
                max(each.st_mtime for each in found.values()),
                partial(_read, session, [own[session][path] for path in paths], capture, latest.get(session)),
            )
