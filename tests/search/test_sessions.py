"""The agents' conversations: what is found in them, what is kept, and going back to one."""

import json
import os
import shutil
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.agents.turn import Turn
from miadi_tui.backends.capture import events
from miadi_tui.backends.platform import clock, places
from miadi_tui.backends.platform.feed import Reading
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.restore import agent_launch
from miadi_tui.backends.search import finding, index_update, kept_talk, matching, search_index
from miadi_tui.backends.search.past_sessions import PastSession
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.demo import agents, panes
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.items.index_upkeep import IndexUpkeep
from miadi_tui.items.rows import Heading
from tests.support.diary import START, chained, he, host, queued, reply, tool, transcript
from tests.support.redact import Inventor
from tests.support.terminals import prompted
from tests.support.user import at_live_sources

HERE = {"screen": "terminals"}
DAY = 86_400


def found(typed):
    assert index_update.update() == []
    return finding.find(typed, 100)


def excerpts(typed):
    return [hit.excerpt for hit in found(typed)]


def result(**given):
    return host([{"type": "tool_result", "tool_use_id": "toolu_1", "content": "ok"}], toolUseResult=given)


def captured(session, event, at, **payload):
    payload = {"session_id": session, "hook_event_name": event, "cwd": "/srv/garden", **payload}
    events.write(capture_paths.session_folder(session), payload, START + at)


def test_all_that_was_said_without_the_plugin_is_found_with_its_own_time():
    transcript(
        "s1",
        he("sow the beans"),
        tool("Bash", 5, command="rsync -a seeds/ shed:", description="Copy"),
        tool("ExitPlanMode", plan="Dig a trench"),
        result(),
        queued("mind the frost"),
        tool("AskUserQuestion"),
        result(answers={"Which bed?": "the northern one"}),
        tool("ExitPlanMode", plan="Flood the field"),
        reply("今日はAPIで東京の天気を調べました", DAY),
    )
    kinds = {"beans": "prompt", "rsync": "command", "trench": "plan", "frost": "prompt", "northern": "prompt"}
    for typed, kind in (kinds | {"天気": "answer", "東京 api": "answer", "京": "answer"}).items():
        assert [hit.kind for hit in found(typed)] == [kind], typed
    assert found("flood") == found("京都") == found("気天") == []
    assert [hit.at - START for typed in ("rsync", "天気") for hit in found(typed)] == [5, DAY]


def test_a_text_is_found_once_and_a_rewound_one_not_at_all():
    first = chained(None, he("sow the beans"), reply("beans sown"))
    transcript("s1", *first, *chained(first[-1], he("burn the beans", 10), reply("beans burnt", 11)))
    captured("s1", "UserPromptSubmit", 0, prompt="sow the beans")
    captured("s1", "Stop", 1, last_assistant_message="beans sown")
    captured("s1", "UserPromptSubmit", 10, prompt="burn the beans")
    assert len(found("beans")) == 4
    transcript("s1", *chained(first[-1], he("water the beans", 20)))
    transcript("fork", *first)
    assert sorted(excerpts("beans")) == ["beans sown", "sow the beans", "water the beans"]


def test_a_rewind_to_the_start_drops_all_that_this_file_held_and_no_more():
    path = transcript("s1", he("beans of long ago"))
    found("beans")
    path.unlink()
    transcript("s1", *chained(None, he("burn the beans", 10), reply("beans burnt", 11)))
    assert len(found("beans")) == 3
    transcript("s1", *chained(None, he("water the beans", 20)))
    assert sorted(excerpts("beans")) == ["beans of long ago", "water the beans"]


def test_a_captured_text_has_the_time_of_its_event():
    for at in (0, DAY):
        captured("s1", "UserPromptSubmit", at, prompt="water the beans")
    assert [hit.at - START for hit in found("beans")] == [DAY, 0]


@pytest.mark.parametrize("clean_up", [Path.unlink, lambda path: path.write_text("")])
def test_talk_outlives_its_transcript_and_the_cache_but_its_secrets_do_not(clean_up):
    token = Inventor().token()
    path = transcript("s1", he(f"deploy with {token}"), tool("Bash", command=f"deploy {token}"))
    before = sorted(excerpts("deploy"))
    clean_up(path)
    shutil.rmtree(places.cache())
    assert sorted(excerpts("deploy")) == before == ["deploy [redacted]", "deploy with [redacted]"]
    kept = Path(kept_talk.path("s1"))
    assert token not in kept.read_text() and kept.stat().st_mode & 0o077 == 0
    path.unlink(missing_ok=True)
    kept.unlink()
    assert found("deploy") == []


def test_an_archived_transcript_serves_once_the_agents_own_is_gone():
    folder = Path(capture_paths.session_folder("s1"))
    folder.mkdir(parents=True)
    transcript("s1", tool("Bash", command="rsync seeds")).rename(folder / capture_paths.ARCHIVE)
    assert excerpts("rsync") == ["rsync seeds"]


def test_a_damaged_copy_is_reported_and_left_as_it_is():
    transcript("s1", he("beans"))
    found("beans")
    (kept := Path(kept_talk.path("s1"))).write_text("{half")
    transcript("s1", he("squash", 5))
    assert "damaged" in index_update.update()[0] and kept.read_text() == "{half"


def test_only_the_end_of_a_long_transcript_is_read_again(monkeypatch):
    monkeypatch.setattr(kept_talk, "OVERLAP", 1000)
    path = transcript("s1", *(he(f"beans {number}", number) for number in range(40)))
    found("beans")
    with path.open("r+b") as file:
        file.write(path.read_bytes().replace(b"beans 25", b"peas  25"))
    transcript("s1", he("beans 40", 40))
    assert len(found("beans")) == 41 and found("peas") == []


def test_narrowing(sandbox):
    episode = sandbox.root / "2026-09-01-episode-349-river"
    transcript("api", he("beans here", cwd="/srv/api/v2"), tool("Bash", command="count beans"))
    transcript("apiary", he("beans there", 3 * DAY, cwd="/srv/apiary"))
    panes.bind(sandbox, "apiary", "/srv/apiary", START, episode={"id": episode.name, "source": "declared"})
    here, there, day = ["beans here"], ["beans there"], clock.local(START)[:10]
    for filters, expected in {
        "kind:commands": ["count beans"],
        "kind:prompt in:/srv/api": here,
        "in:apiary": there,
        "ep:349": there,
        "ep:river": there,
        "ep:34": [],
        f"kind:prompt on:{day}": here,
        f"since:{clock.local(START + DAY)[:10]}": there,
        "since:today until:yesterday": [],
    }.items():
        assert excerpts(f"beans {filters}") == excerpts(filters) == expected, filters
    with pytest.raises(Problem, match="not a date"):
        found("beans since:soon")
    flags = ("--json", "--kind", "prompt", "--episode", "ep349", "--since", day, "BEAN")
    (hit,) = json.loads(sandbox.run("miadi-console", "search", *flags).stdout)
    assert (hit["id"], hit["marks"], hit["folder"]) == ("session:apiary", [[0, 4]], "/srv/apiary")


def test_relevance_and_recency_both_count():
    now = time.time() - START
    passing = "a seed " + "and so on " * 300 + "library"
    transcript(
        "s1", he("the seed library", now - 300 * DAY), he("our seed library", now - DAY), he(passing, now)
    )
    assert [text[:6] for text in excerpts("seed library")] == ["our se", "the se", "…so on"]


@pytest.mark.parametrize(
    ("text", "typed", "expected"),
    [
        ("Le cœur… de l’ÉTÉ", "ete coeur", ["cœur", "ÉTÉ"]),
        ("this is a driver, a river", "is river", ["is", "river"]),
        ("今日はAPIで天気が", "天気が api", ["API", "天気が"]),
        ("a dry run", "dry-run", ["dry", "run"]),
    ],
)
def test_marks(text, typed, expected):
    assert [text[start:end] for start, end in matching.marks(text, matching.words_of(typed))] == expected


def test_the_newest_is_searchable_first(monkeypatch):
    monkeypatch.setattr(index_update, "COMMIT_SECONDS", -1)
    for name, age in (("b", 30), ("c", 1), ("a", 10)):
        os.utime(transcript(name, he(f"beans {name}")), (time.time() - age * DAY,) * 2)
    seen = {}
    index_update.update(tell=lambda now: seen.update({now: {hit.id[-1] for hit in finding.find("beans", 9)}}))
    assert seen == {(1, 3): {"c"}, (2, 3): {"c", "a"}, (3, 3): {"c", "a", "b"}}


def past(sandbox, session, *records):
    agents.install(sandbox)
    (folder := sandbox.home / session).mkdir()
    path = panes.transcript(sandbox, session, folder)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(each | {"cwd": str(folder)}) + "\n" for each in records))
    return folder, path


def test_past_sessions_are_listed_by_episode_and_resumed_as_they_were_launched(sandbox, monkeypatch):
    monkeypatch.setattr(agent_launch, "SURVIVES", 0)
    prompted(sandbox, "lab")
    folder, _ = past(sandbox, "cut", he("trim the cut"))
    launch = {"argv": ["claude", "--verbose"], "episode": {"id": "episode-349", "source": "declared"}}
    panes.bind(sandbox, "cut", folder, START, **launch)
    _, path = past(sandbox, "gone", he("old talk", DAY))
    index_update.update()
    path.unlink()
    with at_live_sources() as user:
        user.does("history", **HERE)
        gone = user.sees(PastSession, lambda each: not each.transcript, **HERE)
        user.does("group", **HERE)
        heading, cut, *rest = user.listed("terminals")
        assert (heading, rest) == (Heading("episode-349"), [Heading("no episode"), gone])
        assert "removed its transcript" in user.tries("retry", gone, **HERE).words
        user.does("open", gone, **HERE)
        assert "old talk" in user.shown[-1]
        assert user.does("retry", cut, **HERE) == "Resumed cut in lab:1.0."
        wait_for(lambda: cut not in user.listed("terminals"), "it to count as running")
    (start,) = agents.log(sandbox, "start")
    assert (start["arguments"][0], start["arguments"][-2:]) == ("--verbose", ["--resume", "cut"])


@pytest.mark.parametrize("keys", [("Enter", "R"), ("C-r",)])
def test_a_hit_opens_at_its_turn_and_one_key_resumes(sandbox, console, keys):
    prompted(sandbox, "lab")
    talk = [he(f"turn {number} of the talk", number) for number in range(100)]
    past(sandbox, "cut", *talk[:50], reply("filler\n\n" * 80 + "a heron lifts", 50), *talk[50:])
    terminal = console("now")
    terminal.wait_for("5 Terminals")
    terminal.type("sheron")
    terminal.wait_for("▌answer")
    if keys[0] == "Enter":
        terminal.press("Enter")
        terminal.wait_for("…a heron lifts", "turn 50 of", "R resume")
        terminal.press("g")
        terminal.wait_for("turn 0 of")
    terminal.press(keys[-1])
    (start,) = wait_for(lambda: agents.log(sandbox, "start"))
    assert start["arguments"][-2:] == ["--resume", "cut"]


def test_a_console_keeps_talk_that_nobody_searched_for(sandbox, console):
    transcript("s1", he("sow the beans"))
    console("now")
    mark = Path(search_index.upkeep_mark())
    wait_for(mark.exists, "the first update")
    assert "sow the beans" in Path(kept_talk.path("s1")).read_text()
    transcript("s1", he("pick the beans and the squash", 5))
    wait_for(lambda: "sessions" in mark.read_text(), "the change to be noticed")
    assert "squash" in sandbox.run("miadi-console", "search", "beans").stdout


def test_a_search_from_the_shell_waits_for_a_prompt_and_a_turns_end_but_not_for_work_under_way(sandbox):
    feeds, mark = SimpleNamespace(readings={}), Path(search_index.upkeep_mark())
    upkeep = IndexUpkeep(feeds)
    upkeep._complete = True

    def mark_after(state, at, prompted_at, written="river"):
        agent = Terminal(
            "pane", None, "", state, session_id="river", turn=Turn(at=at, prompted_at=prompted_at)
        )
        feeds.readings["terminals"] = Reading(SimpleNamespace(terminals=[agent]))
        upkeep._changed_corpora.clear()
        upkeep._due.clear()
        upkeep._mark()
        upkeep._compare()
        if written:
            upkeep._written({f"/projects/{written}.jsonl"})
        assert upkeep._due.is_set()
        return mark.read_text()

    assert "sessions" in mark_after("busy", 1, 1)
    assert mark_after("busy", 2, 1) == "current"
    assert "sessions" in mark_after("busy", 3, 1, written="orchard")
    assert "sessions" in mark_after("busy", 4, 4)
    assert "sessions" in mark_after("idle", 4, 4, written="")
    assert "sessions" in mark_after("idle", 4, 4)


def test_the_save_timer_keeps_talk_where_no_console_runs(sandbox):
    transcript("s1", he("sow the beans"))
    sandbox.run("miadi-console", "tmux", "keep")
    assert "sow the beans" in Path(kept_talk.path("s1")).read_text()
