"""Which session the writer was asked about."""

import os

from miadi_tui.backends.agents.claude import claude_sessions, own_agent, session_files, transcripts
from miadi_tui.backends.platform.problem import Problem


def _of_folder(cwd: str) -> str:
    """With no session named: the one that runs there, else the latest."""
    found = transcripts.within(folder := session_files.project_folder(cwd))
    live = {session.session_id for session in claude_sessions.sessions()}
    running = [path for path in found if transcripts.session_of(path) in live]
    if len(running) > 1:
        names = ", ".join(sorted(map(transcripts.session_of, running)))
        raise Problem(f"several sessions are running in {cwd}: {names}", "Name one with --session.")
    if not found:
        raise Problem(f"there is no transcript in {folder}", "Name one with --transcript.")
    return max(running or found, key=transcripts.recency)


def session_and_transcript(session: str, transcript: str, cwd: str) -> tuple[str, str]:
    """The environment describes one session, so it never fills in for another that an option names."""
    own_transcript = os.environ.get("AVA_COMPANION_TRANSCRIPT", "")
    own_session = os.environ.get("AVA_COMPANION_SESSION_ID", "")
    if transcript:
        if not own_transcript or os.path.realpath(transcript) == os.path.realpath(own_transcript):
            session = session or own_session
    elif own_transcript and (not session or own_session in ("", session)):
        session, transcript = session or own_session, own_transcript
    elif session := session or own_session or own_agent.session_id():
        if not (transcript := transcripts.of_session(session) or ""):
            raise Problem(f"there is no transcript of session {session}", "Name it with --transcript.")
    else:
        transcript = _of_folder(cwd or os.getcwd())
    if not os.path.isfile(transcript):
        raise Problem(f"there is no transcript at {transcript}")
    named = transcripts.session_id(session) if session else transcripts.session_of(transcript)
    return named, os.path.abspath(transcript)
