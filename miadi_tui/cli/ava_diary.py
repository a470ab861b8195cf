"""`ava-diary`: write Ava's entry for a session, and list entries and jobs."""

import os
import sys

import click

from miadi_tui import __version__
from miadi_tui.backends.diary import ava_card, git_state, jobs, session_lookup, settings, writer
from miadi_tui.backends.diary.entry_listing import EntryLister
from miadi_tui.backends.platform import clock
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.cli import output


@click.group(invoke_without_command=True, context_settings=output.HELP)
@click.option("--transcript", default="", metavar="PATH", help="The transcript. Default: this session's.")
@click.option("--session", default="", metavar="ID", help="The session. Default: the transcript's.")
@click.option("--cwd", default="", metavar="DIR", help="The directory in which the session ran.")
@click.option("--dry-run", is_flag=True, help="Write and send nothing; print the plan as JSON.")
@click.version_option(__version__)
@click.pass_context
def ava_diary(context: click.Context, transcript: str, session: str, cwd: str, dry_run: bool) -> None:
    """Write Ava's diary entry for a Claude Code session, unless it has no new talk."""
    if context.invoked_subcommand:
        if any(context.params.values()):
            raise click.UsageError(f"the writer's options do not apply to `{context.invoked_subcommand}`")
        output.heed_settings()  # a writer keeps a mistake with its job
        return

    output.heed_settings(settings.DIARY)
    cwd = cwd and os.path.abspath(cwd)
    session, transcript = session_lookup.session_and_transcript(session, transcript, cwd)
    if dry_run:
        output.say_json(writer.rehearse(jobs.DiaryJob(session, transcript, cwd)))
    else:
        writer.run(jobs.record(session, transcript, cwd, "ava-diary"), output.say)


@ava_diary.command("list")
@output.json_option
def list_entries(as_json: bool) -> None:
    """List the entries, newest first."""
    folder = settings.folder()
    entries, problems = EntryLister(folder).read()
    for problem in problems:
        output.warn(problem)
    if as_json:
        output.say_json(
            [
                {
                    "file": entry.file,
                    "title": entry.title,
                    "date": clock.iso(entry.date),
                    "git": entry.git,
                    "reviewed": entry.reviewed,
                    "session": entry.session or None,
                    "continues": entry.continues or None,
                    "problem": entry.problem or None,
                }
                for entry in entries
            ]
        )
    elif entries:
        output.say_table(
            (
                clock.local(each.date),
                "reviewed" if each.reviewed else "review",
                each.git,
                each.file,
                each.title,
            )
            for each in entries
        )
    else:
        output.warn(f"No entry yet in {folder}.")


@ava_diary.command("jobs")
@output.json_option
def list_jobs(as_json: bool) -> None:
    """List the entries that are being written or have failed."""
    found = [job for job in jobs.listed() if not git_state.shipped(job, git_state.state_of)]
    if as_json:
        output.say_json(
            [
                {
                    "session": job.session,
                    "name": job.name or None,
                    "state": job.state,
                    "reason": job.error if job.state == "failed" else None,
                    "asked": clock.iso(job.asked),
                    "attempts": job.attempts,
                    "transcript": job.transcript,
                    "written": job.written,
                }
                for job in found
            ]
        )
    elif found:
        output.say_table((clock.local(job.asked), job.state, job.session, job.error) for job in found)
    else:
        output.warn("No job is waiting.")


@ava_diary.command()
@click.argument("sessions", nargs=-1)
def retry(sessions: tuple[str, ...]) -> None:
    """Run the jobs of these SESSIONS (the start of an id will do), or else every job, and wait."""
    found = [job.session for job in reversed(jobs.listed()) if job.session.startswith(sessions or "")]
    for named in sessions:
        if not any(session.startswith(named) for session in found):
            raise Problem(f"session {named} has no job", "`ava-diary jobs` lists them.")
    if not found:
        output.warn("No job is waiting.")
    failed = False
    for session in found:
        try:
            writer.run(session, output.say)
        except Problem as problem:
            output.warn(f"ava-diary: {problem}")
            failed = True
    sys.exit(failed)


@ava_diary.command(hidden=True)
@click.argument("session")
def work(session: str) -> None:
    """The detached writer."""
    writer.run(session, output.say)


@ava_diary.command()
def card() -> None:
    """Print her presence card, as a session gets it."""
    output.say(ava_card.card())


def main() -> None:
    output.run(ava_diary, "ava-diary")
