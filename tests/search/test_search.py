import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.platform import files, jsonl, places
from miadi_tui.backends.search import finding, search_index
from miadi_tui.backends.search.index_writer import IndexWriter
from miadi_tui.backends.search.query import KINDS
from miadi_tui.demo import chronicle, diary, whole_world
from tests.support.console import wait_for_cursor
from tests.support.redact import Inventor


@pytest.fixture
def search(sandbox):
    return lambda *words: json.loads(sandbox.run("miadi-console", "search", "--json", "--", *words).stdout)


def ledger(stem="user_inputs"):
    return Path(capture_paths.event_log(capture_paths.session_folder("s1"), stem))


def capture(prompt):
    jsonl.append(ledger(), {"session_id": "s1", "cwd": "/srv/garden", "prompt": prompt})


def excerpts(hits):
    return [hit["excerpt"] for hit in hits]


def test_every_kind_is_found(sandbox, search):
    whole_world.build(sandbox)
    queries = {
        "take": "heron lifts",
        "reply": "hold the thread",
        "diary": "grandmother",
        "message": "keep it whole",
        "prompt": "sowing month index",
        "answer": "214 packets",
    }
    for kind, query in queries.items():
        assert {hit["kind"] for hit in search(query)} == {kind}
    (hit,) = search("grandmother")
    assert hit["id"].endswith("the-bridge-again.md")
    assert "grandmother" in hit["excerpt"]


def test_accents_case_and_endings_do_not_matter(search):
    capture("Le cœur de l’ÉTÉ, près de la rivière… " + "et puis… " * 300 + "le héron s’envole.")
    for query in ("coeur", "l'ete", "RIVIÈRE", "rivi", "pres CŒUR"):
        assert len(search(query)) == 1
    assert excerpts(search("heron"))[0].endswith("le héron s’envole.")
    assert search("heron winter") == []


@pytest.mark.parametrize("query", ['"', "beans OR squash", "NEAR(beans", "words:beans", "-", "*", "' --"])
def test_a_query_is_never_syntax(search, query):
    capture("beans")
    assert search(query) == []


def test_the_index_follows_additions_edits_and_deletions(sandbox, search):
    entry = diary.repository(sandbox) / "note.md"
    entry.write_text("# Note\n\nbeans in the diary")
    capture("beans, first")
    assert len(search("beans")) == 2
    capture("beans, second")
    with ledger().open("a") as file:
        file.write('{"prompt":"beans, half')
    entry.write_text("# Note\n\nsquash now")
    assert excerpts(search("beans")) == ["beans, second", "beans, first"]
    with ledger().open("a") as file:
        file.write(' written"}\n')
    assert len(search("beans")) == 3
    shutil.rmtree(ledger().parent)
    entry.unlink()
    assert search("beans") == search("squash") == []


def test_secrets_that_the_kit_captured_never_reach_the_index(search):
    secret = "hunter" + "Xq7" * 6
    capture(f'deploy with API_KEY="{secret}" please')
    assert excerpts(search("deploy")) == ['deploy with API_KEY="[redacted]" please']
    assert search(secret) == []
    for path in Path(search_index.path()).parent.iterdir():
        assert secret.lower().encode() not in path.read_bytes().lower()
        assert path.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_bytes(b"junk" * 5000)])
def test_a_lost_or_damaged_index_is_made_again(search, harm):
    capture("beans")
    before = search("beans")
    harm(Path(search_index.path()))
    assert search("beans") == before != []


def test_one_failing_source_leaves_the_rest_searchable(sandbox):
    capture("beans \ud83d")
    done = sandbox.run("miadi-console", "search", "beans", env={"MIADI_CHRONICLE_ROOT": "/nowhere"})
    assert ("garden" in done.stdout, "/nowhere" in done.stderr) == (True, True)


def test_a_hit_opens_in_its_screen(sandbox, console):
    whole_world.build(sandbox)
    terminal = console("now")
    terminal.wait_for("Terminals 4", "Room 2")
    for query, hit, screen, row in (
        ("heron envol", "take  ", "▌2 Takes", "About yesterday's cut"),
        ("grandmother", "diary  ", "▌3 Diary", "The bridge, again"),
        ("keep it whole", "message  ", "▌4 Room", "Keep it whole"),
        ("214 packets", "answer  ", "▌5 Terminals", "seed-index"),
    ):
        terminal.type("s" + query)
        terminal.wait_for("▌" + hit)
        terminal.press("Enter")
        if hit == "answer  ":  # its conversation covers the screen
            terminal.wait_for("you   Index every packet")
            terminal.press("Escape")
        terminal.wait_for(screen)
        wait_for_cursor(terminal, row)


def test_a_reference_opens_its_episodes_terminals_and_takes(sandbox, console):
    whole_world.build(sandbox)
    chronicle.local_take(sandbox, "See miadi-chronicle://350.")
    terminal = console("takes")
    terminal.wait_for("o open reference", "Terminals 4")
    terminal.press("o")
    terminal.wait_for("Episode 350", "seed-index", "Two minutes shorter")
    terminal.press("Enter")
    wait_for_cursor(terminal, "seed-index")


@pytest.mark.parametrize("kind", KINDS)
def test_every_source_is_redacted_and_an_index_from_before_that_goes(kind):
    token, former = Inventor().token(), Path(places.cache("search", "index.sqlite3"))
    files.write(former, token)
    with closing(IndexWriter()) as index:
        texts = [search_index.Text(kind, "a", token, 0, f"deploy with {token}")]
        index.replace("any", "unit", "1", search_index.About(title=token, opening=token), texts)
        index.commit(1, 1)
    assert [hit.excerpt for hit in finding.find("deploy", 5)] == ["deploy with [redacted]"]
    stored = b"".join(path.read_bytes() for path in former.parent.iterdir())
    assert token[4:].lower().encode() not in stored.lower()
