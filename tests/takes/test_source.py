import json
import os
import sys
import threading
import time

import pytest

from miadi_tui.backends.chronicle import episode_reader, transcriptions
from miadi_tui.backends.platform.feed import Feed, Reading
from miadi_tui.backends.platform.source import NotInUse
from miadi_tui.backends.takes import source
from miadi_tui.backends.takes.source import TakesSource
from miadi_tui.demo import chronicle, world
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.items import listing
from miadi_tui.items.feeds import Feeds
from miadi_tui.items.listing import Lister
from miadi_tui.items.recorder_source import TakesAndRecorderSource
from miadi_tui.items.viewer import Viewer
from tests.support.takes import LONG_AGO, Studio, phone_stand_in


@pytest.fixture
def live(sandbox):
    """Starts the source as the console does, and returns a way to wait on its snapshots."""

    def start():
        feed = Feed(TakesAndRecorderSource(), lambda: None)
        sandbox.cleanup.callback(feed.close)
        feed.start()

        def until(condition):
            wait_for(lambda: feed.reading.snapshot and condition(feed.reading.snapshot), "a snapshot", 15)
            return feed

        return until

    return start


def needs(snapshot):
    return [(need.item.name, need.why) for need in snapshot.needs]


def test_without_a_chronicle_it_is_not_in_use():
    with pytest.raises(NotInUse, match="MIADI_CHRONICLE_ROOT"):
        TakesSource().read()


def test_a_filter_loads_each_episode_once_though_their_takes_interleave(sandbox):
    chronicle.build(sandbox, world.Size(episodes=8, takes=0, entries=0, peers=0, panes=0))
    for number in range(40):
        words = f"{'Long. ' * 40} {'heron' if number % 10 == 3 else 'gravel'}"
        chronicle.local_take(sandbox, words, episode=number % 8, when=time.time() - 600 + number)
    feeds = Feeds()
    feeds.load("takes")
    feeds.running["takes"].reading = Reading(TakesSource().read())
    before = episode_reader._loaded.cache_info().misses
    assert len(Lister(Viewer(feeds)).list("takes", "heron", 0).listed.positions) == 4
    assert episode_reader._loaded.cache_info().misses - before == 8


def test_a_hurried_filter_gives_the_top_of_what_the_whole_one_does(sandbox, monkeypatch):
    monkeypatch.setattr(listing, "HURRIED_SECONDS", 0)
    monkeypatch.setattr(listing, "_BATCH", 3)
    chronicle.build(sandbox, world.SMALL)
    feeds = Feeds()
    feeds.load("takes")
    feeds.running["takes"].reading = Reading(TakesSource().read())
    lister = Lister(Viewer(feeds))
    top, whole = lister.list("takes", "e", 0, hurried=True), lister.list("takes", "e", 0)
    assert (top.whole, top.listed.title, top.listed.items) == (False, "3 so far", whole.listed.items[:3])
    assert whole.whole and whole.listed.title == "10 matching “e”"


def test_one_read_is_complete_changes_no_state_and_repeats_equal(sandbox):
    chronicle.build(sandbox, world.SMALL)
    state = lambda: {path: path.stat().st_mtime_ns for path in sandbox.home.glob(".local/state/**/*")}  # noqa: E731
    before, takes = state(), TakesSource()
    snapshot = takes.read()
    assert [len(group) for group in snapshot.groups] == [2, 0, 0, 0, 1, 7, 4]
    assert takes.read() == snapshot and state() == before


def test_changes_arrive_without_waiting_for_a_period(studio, live, monkeypatch):
    monkeypatch.setattr(source, "FETCH_SECONDS", 0.3)
    until = live()
    until(lambda snapshot: not snapshot.takes)
    local = studio.record()
    until(lambda snapshot: needs(snapshot) == [(local, "unheard")])
    studio.mia("heard", local, "--no-fetch")
    until(lambda snapshot: not snapshot.needs)
    studio.mia("commit", local)
    until(lambda snapshot: snapshot.takes[0].git == "committed")
    (studio.folder(local) / f"transcription_{local}_EN.txt").write_text("tampered")
    until(lambda snapshot: snapshot.groups.waiting)
    pushed = studio.push()
    until(lambda snapshot: needs(snapshot) == [(pushed, "unheard")])
    episode = studio.root / "2026-12-01-episode-500-new"
    chronicle.write_take(episode, "first", "In a new episode.")
    until(lambda snapshot: snapshot).refresh()
    (episode / "episode.yaml").touch()
    until(lambda snapshot: ("first", "unheard") in needs(snapshot))


def test_the_sweep_finds_a_change_in_a_take_that_is_not_watched(studio, live, monkeypatch):
    monkeypatch.setattr(source, "WATCHED_TAKES", 0)
    monkeypatch.setattr(source, "SWEEP_SECONDS", 0.2)
    take, until = studio.record(when=LONG_AGO), live()
    until(lambda snapshot: snapshot.groups.baseline).refresh()
    (studio.folder(take) / f"transcription_{take}_EN.txt").write_text("tampered")
    until(lambda snapshot: snapshot.groups.waiting)


def test_a_first_launch_reads_the_episodes_with_news_first(sandbox, monkeypatch):
    chronicle.build(sandbox, world.Size(episodes=12, takes=27, entries=0, peers=0, panes=0))
    root = chronicle.root(sandbox)
    chronicle.push_take(sandbox, episode=1)
    sandbox.git(root, "fetch")
    chronicle.local_take(sandbox, episode=3)
    sandbox.run("mia-listen", "await", "--no-fetch", cwd=root / world.episode_name(3))  # and never answers
    for index in range(4, 12):
        (root / world.episode_name(index) / "captures").touch()
    monkeypatch.setattr(source, "FIRST_SLICE_SECONDS", 0)  # one episode a read
    takes = TakesSource()
    sandbox.cleanup.callback(takes.close)
    takes.start()
    *_, early = (takes.read() for _ in range(4))
    assert early.unread == 8 and early.groups.waiting
    assert sorted(why for _, why in needs(early)) == ["unanswered", "unheard", "unheard", "unheard"]
    assert (
        wait_for(lambda: (snapshot := takes.read()).unread == 0 and snapshot).takes
        == TakesSource().read().takes
    )


def test_an_edit_in_an_unwatched_take_is_read_once_the_take_is_in_sight(studio, live, monkeypatch):
    monkeypatch.setattr(source, "WATCHED_TAKES", 0)
    take, until = studio.record(when=LONG_AGO), live()
    feed = until(lambda snapshot: snapshot.groups.baseline)
    feed.refresh(), feed.refresh()
    (studio.folder(take) / f"transcription_{take}_EN.txt").write_text("tampered")
    feed.reading.snapshot.recheck(feed.reading.snapshot.takes[0])
    until(lambda snapshot: snapshot.groups.waiting)


def test_a_folder_name_that_is_not_utf8_does_not_stop_the_watching(studio, live):
    odd = studio.root / os.fsdecode(b"2026-12-01-episode-500-caf\xe9")
    chronicle.write_take(odd, "first", "In an odd place.")
    (odd / "episode.yaml").touch()
    until = live()
    until(lambda snapshot: snapshot.needs).refresh()
    take = studio.record()
    assert not until(lambda snapshot: (take, "unheard") in needs(snapshot)).reading.failure


def test_a_baseline_take_recorded_since_the_first_run_is_queued_until_marked(studio, live, sandbox):
    live()(lambda snapshot: snapshot).close()
    first_run = sandbox.home / ".local/state/miadi-console/takes/first-run.json"
    assert time.time() - json.loads(first_run.read_text())["at"] < 60
    first_run.write_text(json.dumps({"version": 1, "at": LONG_AGO}))
    studio.record(when=LONG_AGO - 60)
    missed = studio.record(when=LONG_AGO + 60)
    studio.quiet()
    assert needs(TakesSource().read()) == [(missed, "baseline")]
    studio.mia("heard", missed)
    assert not TakesSource().read().needs


def test_a_take_is_unanswered_once_its_seat_has_died(studio, sandbox):
    seat, take = sandbox.start("sleep", "600"), studio.record()
    studio.wake(env={"CLAUDE_PID": str(seat.pid)})
    assert not TakesSource().read().needs
    seat.kill(), seat.wait()
    assert needs(TakesSource().read()) == [(take, "unanswered")]


def test_a_failed_transcription_needs_the_person_and_says_why(studio):
    studio.folder("260920101500").mkdir(parents=True)
    transcriptions.write(
        transcriptions.Transcription(
            studio.episode.name, "260920101500", "a.m4a", state="failed", error="no credit"
        )
    )
    (need,) = TakesSource().read().needs
    assert (need.why, need.item.state) == ("failed", "waiting") and "no credit" in need.item.reason
    assert "no credit" in studio.mia().stdout


def test_one_damaged_episode_leaves_the_others_working(sandbox):
    studio = Studio(sandbox, episodes=2)
    studio.record(), studio.states.mkdir(parents=True), studio.state_file.write_text("{")
    take = studio.record(episode=1)
    snapshot = TakesSource().read()
    assert needs(snapshot) == [(take, "unheard")] and len(snapshot.takes) == 2
    assert [str(studio.state_file) in problem for problem in snapshot.problems] == [True]


def test_it_says_when_the_kits_service_holds_the_port(studio, live, sandbox):
    phone_stand_in(sandbox)
    feed = live()(lambda snapshot: snapshot.problems)
    assert "the kit's phone service" in feed.reading.problems[0]


def test_a_later_launch_recalls_its_rows_and_checks_them_without_pygit2(sandbox, live):
    chronicle.build(sandbox, world.SMALL)
    feed = live()(lambda snapshot: len(snapshot.takes) == 14)
    feed.refresh(), feed.close()
    assert TakesSource().recall().takes == feed.reading.snapshot.takes
    check = "import sys; from miadi_tui.items import takes as view;"
    check += "from miadi_tui.backends.takes.source import TakesSource; takes = TakesSource();"
    check += "print(takes.recall().takes == takes.read().takes, 'pygit2' in sys.modules)"
    assert sandbox.run(sys.executable, "-c", check).stdout == "True False\n"


def test_a_read_that_ends_after_closing_starts_no_fetching(studio):
    source, before = TakesSource(), set(threading.enumerate())
    source.start()
    source.close()
    source.read()
    while source.catching_up:
        source.read()
    assert set(threading.enumerate()) <= before
