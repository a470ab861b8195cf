"""The message log's latest entries, gathered into conversations."""

from collections.abc import Collection, Sequence

from miadi_tui.backends.network.message_log import LoggedMessage
from miadi_tui.backends.network.protocol import as_text
from miadi_tui.backends.network.room_records import Thread

LISTED_ENTRIES = 500
KEPT_CHARACTERS = 600  # of each prompt and answer, for the filter
PER_PEER = 5


def gather(entries: Sequence[LoggedMessage], person: str, awaited: Collection[str] = ()) -> list[Thread]:
    """Newest first. A prompt that still awaits an answer from us is in the inbox instead."""
    grouped: dict[str, list[LoggedMessage]] = {}
    for entry in entries:
        if entry.message.final or not entry.inbound or entry.message.sender_session == person:
            grouped.setdefault(entry.thread, []).append(entry)
    return sorted((_thread(group, person, awaited) for group in grouped.values()), key=lambda each: each.at)[
        ::-1
    ]


def _thread(entries: list[LoggedMessage], person: str, awaited: Collection[str]) -> Thread:
    names: dict[str, str] = {}
    texts: list[str] = []
    for message, prompt, *_ in entries:
        names |= {message.sender_session: message.sender_name, message.target_session: message.target_name}
        texts += filter(None, (prompt, as_text(message.response)))
    last = entries[-1].message
    other = last.sender_session if last.target_session == person else last.target_session
    answered = [message for message, *_ in entries if message.status in ("complete", "error")]
    news = [message for message in answered if message.msg_id in awaited]
    latest = texts[-1] if texts else last.error
    if news:
        latest = as_text(news[-1].response) or f"Declined: {news[-1].error}"
    return Thread(
        key=entries[-1].thread,
        conversation=last.conversation_id,
        names=", ".join(name for session, name in names.items() if session != person),
        other_session=other,
        other_name=names[other],
        status=last.status,
        at=last.completed_at or last.created_at,
        last_words=latest,
        words=" ".join(texts),
        unseen=tuple(message.msg_id for message in news),
    )


def latest_by_peer(entries: Sequence[LoggedMessage]) -> dict[str, tuple[tuple[str, str], ...]]:
    """By session id, the id and status of its last few exchanges, newest first."""
    latest: dict[str, tuple[tuple[str, str], ...]] = {}
    for message, *_ in entries:
        for session in (message.sender_session, message.target_session):
            latest[session] = ((message.msg_id, message.status), *latest.get(session, ()))[:PER_PEER]
    return latest
