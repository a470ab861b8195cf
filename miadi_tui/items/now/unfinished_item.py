"""A recording that reached this host, and that the user has neither sent nor discarded."""

from miadi_tui.backends.chronicle import episodes
from miadi_tui.backends.phone import service_start, uploads
from miadi_tui.backends.phone.unsent import UnfinishedRecording
from miadi_tui.backends.platform import clock
from miadi_tui.backends.platform.text import count
from miadi_tui.items import actions
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.kinds import Kind
from miadi_tui.items.preview import GAP, Block, Preview, fact, text
from miadi_tui.items.rows import Row
from miadi_tui.items.viewer import Viewer


def _row(recording: UnfinishedRecording) -> Row:
    label = str(episodes.parts(recording.episode)[0] or recording.episode)
    return Row("◐", "unfinished", "warn", label, recording.began, "A recording that was never sent")


def _facts(recording: UnfinishedRecording) -> list[Block]:
    return [
        fact("episode", recording.episode),
        fact("began", clock.local(recording.began)),
        fact("arrived", f"{recording.size / 1000:,.0f} kB, until {clock.local(recording.ended)}"),
    ]


def _preview(ui: Viewer, recording: UnfinishedRecording) -> Preview:
    why = (
        "The phone fell silent before this was sent or discarded. It is not transcribed, and Mia has not "
        "heard it. The phone may hold more of it: open the page there to send it whole."
    )
    return Preview(
        "Unfinished recording", [*_facts(recording), fact("audio", recording.path), GAP, text(why)]
    )


kind = Kind(UnfinishedRecording, "now", row=_row, preview=_preview, copy=lambda recording: recording.path)


@kind.action(actions.SEND, "send", "Make a take of what has arrived")
def send(ui: Dialogue, recording: UnfinishedRecording) -> str:
    ui.confirm("Send this recording to Mia, as it is?", _facts(recording), "send")
    take = uploads.send(recording.recording, recording.size).take
    service_start.see_to_the_queue()
    return f"It is take {take}, and is being transcribed."


@kind.batch(actions.DISMISS, "discard", "Delete its audio from this host")
def discard(ui: Dialogue, recordings: list[UnfinishedRecording]) -> str:
    named = count(len(recordings), "recording")
    facts = [block for recording in recordings for block in (*_facts(recording), GAP)]
    ui.confirm(f"Discard {named} for good?", facts, "discard", careful=True)
    for recording in recordings:
        uploads.discard(recording.recording, recording.size)
    return f"Discarded {named}."
