"""Version 1 of the diary's jobs, review marks, dismissals and requests opens whole."""

import os

from miadi_tui.backends.diary import entries, jobs, missed_sessions, model_request
from miadi_tui.backends.diary.new_entry import NewEntry
from miadi_tui.backends.diary.reviews import Reviews, review_of
from tests.support import diary as ava
from tests.support.stored import WRITTEN, fields

FOLDER = "/srv/sample/diaries"  # only its name is used


def test_jobs(home, still_running):
    ferry, garden = jobs.listed()
    assert fields(ferry, "session why asked if_she_spoke") == ("s-ferry", "asked", WRITTEN + 40, False)
    assert fields(ferry, "state error") == ("failed", jobs.INTERRUPTED)
    assert fields(garden, "session name why if_she_spoke") == ("s-garden", "beans", "exit", True)
    assert fields(garden, "asked expected attempts") == (WRITTEN + 30, WRITTEN + 30, 2)
    assert fields(garden, "state error goal") == ("writing", "API Error: overloaded", "push")
    assert garden.transcript == f"{home}/.claude/projects/garden/s-garden.jsonl"
    assert fields(garden, "cwd written") == (f"{home}/garden", [f"{FOLDER}/2026-09-20-rain.md"])
    assert garden.remembered == {
        "AVA_DIARY_DIR": FOLDER,
        "AVA_SACREDAVA_DIR": f"{home}/sacredava",
        "AVA_DIARY_GIT": "push",
    }
    draft = fields(NewEntry(**garden.draft), "folder stem text")
    assert draft == (FOLDER, "2026-09-21-the-beans", "# The beans\n\nThey can wait.\n")


def test_what_was_sent_is_found_from_its_job_and_from_its_entry(home):
    key = model_request.key("s-garden", "2026-09-21T14:13:00.000Z")
    assert jobs.find("s-garden").sent == key
    sent = fields(model_request.kept(key), "model system prompt")
    assert sent == ("opus", "Write the diary.", "Session: s-garden\nÉté")


def test_review_marks_still_match_the_texts_that_were_reviewed(home):
    marks, reviews = Reviews(FOLDER).marks(), {}
    for day, title in ((18, "sun"), (19, "wind"), (20, "rain")):
        (path := home / f"2026-09-{day}-{title}.md").write_text(f"# {title}\n")
        reviews[title] = review_of(entries.read(str(home), path.name), marks)
    assert reviews == {"sun": "reviewed", "wind": "changed", "rain": "new"}
    assert "2026-09-20-rain.md" in marks


def test_a_dismissed_session_stays_away_until_it_is_resumed(home):
    def found(changed):
        os.utime(transcript, (changed, changed))
        return [each.session for each in missed_sessions.MissedFinder().find([], [], 60)]

    transcript = ava.transcript("s-kitchen", *ava.greeting())
    assert found(WRITTEN + 44) == []
    assert found(WRITTEN + 46) == ["s-kitchen"]
