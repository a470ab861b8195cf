"""What is not an entry yet: a job, and a session that ended without one."""

import time

from miadi_tui.backends.diary import jobs, missed_sessions, model_request, settings, writer
from miadi_tui.backends.diary.jobs import DiaryJob
from miadi_tui.backends.diary.missed_sessions import Missed
from miadi_tui.backends.platform import clock, places
from miadi_tui.backends.platform.text import count
from miadi_tui.items import actions
from miadi_tui.items.actions import Action
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.diary import sent_page
from miadi_tui.items.diary.entry_item import LABEL
from miadi_tui.items.kinds import Kind
from miadi_tui.items.preview import GAP, Block, Preview, fact, text
from miadi_tui.items.rows import Row
from miadi_tui.items.viewer import Viewer

WRITE = Action("write_entry", "w")


def _called(session: DiaryJob | Missed) -> str:
    return session.name or f"session {session.session}"


def _facts(session: DiaryJob | Missed) -> list[Block]:
    facts = (("session", session.session), ("in", session.cwd), ("transcript", session.transcript))
    return [fact(label, places.shorten(value)) for label, value in facts if value]


def _job_row(job: DiaryJob) -> Row:
    if job.state == "failed":
        return Row("✗", "failed", "bad", LABEL, job.asked, _called(job))
    return Row("◐", job.state, "info", LABEL, job.asked, _called(job))


def _job_page(ui: Viewer, job: DiaryJob) -> Preview:
    if job.state == "failed":
        kept = "What was written is kept." if job.draft or job.written else ""
        following = actions.hinted(
            kept, f"{actions.RETRY.key} tries again, {actions.DISMISS.key} gives it up."
        )
        opening = [text(job.error, "bad"), GAP, text(following)]
    else:
        opening = [text("Ava is writing this entry. It will appear here when she is done.", "info")]
    asked = f"{clock.local(job.asked)} · {job.why} · {count(job.attempts, 'attempt')}"
    log = fact("log", places.shorten(settings.kit_state("diary.log")))
    return Preview(_called(job), [*opening, GAP, fact("asked", asked), *_facts(job), log])


job_kind = Kind(
    DiaryJob,
    "diary",
    row=_job_row,
    preview=_job_page,
    words=lambda job: f"{job.session} {job.cwd} {job.error}",
    copy=lambda job: job.error or job.session,
)


def _under_way(job: DiaryJob) -> str:
    return "" if job.state == "failed" else "it is being written"


@job_kind.batch(actions.RETRY, "retry", "Run the writer again", unless=_under_way)
def retry(ui: Dialogue, chosen: list[DiaryJob]) -> str:
    for job in chosen:
        jobs.restart(job.session)
    return f"Retrying {count(len(chosen), 'job')}."


@job_kind.batch(actions.DISMISS, "give up", "Drop the job, and write no entry", unless=_under_way)
def give_up(ui: Dialogue, chosen: list[DiaryJob]) -> str:
    lost = "An entry that the model wrote but that never reached the folder is lost with its job."
    words = lost if any(job.draft for job in chosen) else "Entries already in the folder stay."
    ui.confirm(f"Give up {count(len(chosen), 'job')}?", [text(words)], "give up")
    missed_sessions.give_up(chosen)
    return f"Gave up {count(len(chosen), 'job')}."


@job_kind.action(
    sent_page.SENT,
    "sent",
    "Show what was sent to the model",
    unless=lambda job: "" if job.sent else "nothing has been sent yet",
)
def job_sent(ui: Dialogue, job: DiaryJob) -> None:
    sent_page.show_kept(ui, job.sent)


def _missed_row(session: Missed) -> Row:
    return Row("○", "no entry", "warn", LABEL, min(session.talked, time.time()), _called(session))


def _missed_page(ui: Viewer, session: Missed) -> Preview:
    lacking = f"“{session.continues}” does not reach its end" if session.continues else "it has no entry"
    blocks = [
        text(f"Ava spoke in this session. It is over, and {lacking}.", "warn"),
        GAP,
        text(actions.hinted("", f"{WRITE.key} writes one now, {actions.DISMISS.key} lets it go.")),
        GAP,
        fact("last talk", clock.local(session.talked)),
    ]
    return Preview(_called(session), [*blocks, *_facts(session)])


missed_kind = Kind(
    Missed,
    "diary",
    row=_missed_row,
    preview=_missed_page,
    words=lambda session: f"{session.session} {session.cwd}",
    copy=lambda session: session.session,
)


@missed_kind.batch(WRITE, "write", "Have her write the entry now")
def write(ui: Dialogue, chosen: list[Missed]) -> str:
    for session in chosen:
        missed_sessions.write(session, "console")
    return f"Writing {count(len(chosen), 'entry', 'entries')}."


@missed_kind.batch(actions.DISMISS, "let go", "Write no entry for this session")
def let_go(ui: Dialogue, chosen: list[Missed]) -> str:
    sessions = [session.session for session in chosen]
    missed_sessions.dismiss(sessions)

    def undo() -> str:
        missed_sessions.restore(sessions)
        return f"Brought back {count(len(sessions), 'session')}."

    ui.undoable("diary", undo)
    return f"Let go of {count(len(sessions), 'session')}."


@missed_kind.action(sent_page.SENT, "input", "Show what would be sent to the model")
def would_send(ui: Dialogue, session: Missed) -> None:
    ui.working("Condensing the session…")
    talk = writer.listen(session.transcript)
    plan = writer.plan(DiaryJob(session.session, session.transcript, session.cwd), talk)
    sent_page.show(ui, "Would be sent to", model_request.build(plan.cwd, talk, plan.previous))
