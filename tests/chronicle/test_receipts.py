import json
import os
from hashlib import sha256

import pytest

from miadi_tui.backends.chronicle import episodes
from miadi_tui.backends.chronicle.bundle import LARGEST_TEXT
from miadi_tui.backends.chronicle.episode_reader import EpisodeReader
from miadi_tui.demo.chronicle import write_take

TAKE = "260920101500"
ENGLISH = f"transcription_{TAKE}_EN.txt"
DIGEST = "6ed9b26ef09549dca10f580debf72d5a80c71f38e40fff7c69754e68376696ac"


@pytest.fixture
def folder(sandbox):
    episode = sandbox.home / "2026-09-20-episode-349-river-walk"
    folder = write_take(episode, TAKE, "The river is rising.", "La rivière monte.")
    (episode / "episode.yaml").write_text("episode: 349\n")
    return folder


def read(folder):
    (take,) = EpisodeReader(episodes.around(folder)).read()
    return take


def change(folder, edit):
    record = json.loads((folder / "capture.json").read_text())
    edit(record)
    (folder / "capture.json").write_text(json.dumps(record))


def receipt(**fields):
    return lambda record: record["transcription"]["outputs"][1].update(fields)


def test_the_key_is_the_take_and_the_hash_of_its_english_text(folder):
    take = read(folder)
    assert (take.key, take.text, take.git) == (f"{TAKE}:{DIGEST}", "The river is rising.", "none")


@pytest.mark.parametrize(
    "edit",
    [
        receipt(bytes="21"),
        receipt(bytes=21.0),
        receipt(sha256=DIGEST.upper()),
        receipt(unknown=[1]),
        lambda record: record["episode"].update(number=7),
        lambda record: record.update(source=None, storedAt=5),
    ],
)
def test_forms_that_the_kit_accepts_give_the_same_key(folder, edit):
    change(folder, edit)
    assert read(folder).key == f"{TAKE}:{DIGEST}"


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda record: record.update(schema="miadi.episode-capture.v2"), "has schema"),
        (lambda record: record["episode"].update(path="another"), "belongs to episode 'another'"),
        (lambda record: record.update(episode=None, transcription=None), "belongs to episode"),
        (lambda record: record.pop("transcription"), "no transcription outputs"),
        (lambda record: record["transcription"].update(outputs=[]), "no transcription outputs"),
        (lambda record: record["transcription"].update(outputs=[4]), "not an object"),
        (receipt(relativePath=f"captures/other/{ENGLISH}"), "is not inside"),
        (receipt(relativePath=f"captures/{TAKE}/../{TAKE}/{ENGLISH}"), "not a normalised path"),
        (receipt(relativePath=f"captures/{TAKE}//{ENGLISH}"), "not a normalised path"),
        (receipt(relativePath=f"captures/{TAKE}/\ud800", filename="\ud800"), "is not inside"),
        (receipt(filename="other.txt"), "does not end in its filename"),
        (receipt(bytes=-1), "no valid bytes"),
        (receipt(bytes=True), "no valid bytes"),
        (receipt(bytes=20), "is 21 bytes, and its receipt says 20"),
        (receipt(sha256="abc"), "no valid sha256"),
        (receipt(sha256="0" * 64), "does not match the sha256"),
        (receipt(language="EN"), "no English translation"),
        (receipt(relativePath=f"captures/{TAKE}/a.m4a", filename="a.m4a"), "audio is never opened"),
    ],
)
def test_a_take_waits_with_its_exact_blocker(folder, edit, reason):
    change(folder, edit)
    take = read(folder)
    assert (take.state, take.key) == ("waiting", "")
    assert reason in take.reason


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("capture.json", None, "capture.json is missing"),
        ("capture.json", b'{"schema":\n', "not valid JSON: Expecting value: line 2"),
        ("capture.json", b"\xef\xbb\xbf{}", "byte-order mark"),
        ("capture.json", b"[" * 100_000, "not valid JSON"),
        ("capture.json", b'{"bytes": NaN}', "NaN is no JSON value"),
        ("capture.json", b"[]", "has schema None"),
        (f"transcription_{TAKE}_FR.txt", None, "_FR.txt is missing"),
        (ENGLISH, b"x" * (LARGEST_TEXT + 1), "over the limit of 1,048,576 bytes"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_damaged_file_is_named(folder, name, data, reason):
    (folder / name).unlink() if data is None else (folder / name).write_bytes(data)
    assert reason in read(folder).reason


def test_a_link_may_not_leave_the_take(folder):
    (folder / ENGLISH).rename(folder / "inside.txt")
    (folder / ENGLISH).symlink_to("inside.txt")
    assert read(folder).key
    (folder / "inside.txt").rename(folder.parent / "outside.txt")
    (folder / "inside.txt").symlink_to("../outside.txt")
    assert "leads outside" in read(folder).reason


def test_a_pipe_in_place_of_a_text_hangs_nothing(folder):
    (folder / ENGLISH).unlink()
    os.mkfifo(folder / ENGLISH)
    assert "not a regular file" in read(folder).reason


def test_empty_english_text_passes(folder):
    (folder / ENGLISH).write_bytes(b"")
    change(folder, receipt(bytes=0, sha256=sha256(b"").hexdigest()))
    assert read(folder).state == "unheard"


def test_a_receipt_written_for_crlf_holds_once_git_has_normalised_the_file(folder):
    digest = sha256(b"The river is rising.\r\n").hexdigest()
    change(folder, receipt(bytes=22, sha256=digest))
    assert read(folder).key == f"{TAKE}:{digest}"


@pytest.mark.parametrize(
    "text",
    [
        b"The river is rising.",
        b"The river is rising.\r",
        b"The river is rising!\r\n",
        b"The river is rising\n",
    ],
)
def test_no_change_but_converted_line_endings_is_forgiven(folder, text):
    (folder / ENGLISH).write_bytes(text)
    assert read(folder).state == "waiting"


def test_a_change_of_the_same_size_and_time_is_still_seen(folder):
    before = (folder / ENGLISH).stat()
    assert read(folder).key
    (folder / ENGLISH).write_text("The river is RISING.\n")
    os.utime(folder / ENGLISH, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "sha256" in read(folder).reason


def test_only_text_is_opened_and_only_once(studio, monkeypatch):
    take = studio.record(french="La rivière monte.")
    (studio.folder(take) / f"{take}.m4a").write_bytes(b"sound")
    studio.push()
    studio.mia("status")
    opened, real = [], os.open
    monkeypatch.setattr(
        os, "open", lambda path, *rest, **named: opened.append(str(path)) or real(path, *rest, **named)
    )
    assert [each.state for each in EpisodeReader(episodes.around(studio.episode)).read()] == ["unheard"] * 2
    assert opened and not [path for path in opened if "/captures/" in path]
    (studio.folder(take) / "capture.json").touch()
    EpisodeReader(episodes.around(studio.episode)).read()
    names = [os.path.basename(path) for path in opened if "/captures/" in path]
    assert names == ["capture.json", f"transcription_{take}_FR.txt", f"transcription_{take}_EN.txt"]


def test_the_number_of_git_processes_does_not_grow_with_the_takes(studio):
    def calls_of_a_cold_status():
        before = len(calls())
        studio.mia("status", env={"XDG_CACHE_HOME": str(studio.sandbox.root / f"cache{before}")})
        return len(calls()) - before

    studio.push()
    calls = studio.count_git_calls()
    few = calls_of_a_cold_status()
    for number in range(40):
        write_take(studio.other / "chronicle" / studio.episode.name, f"more{number}", "More.")
    for step in (["add", "."], ["commit", "-m", "More"], ["push"]):
        studio.sandbox.git(studio.other, *step)
    assert calls_of_a_cold_status() <= few + 2
    assert len(studio.listed()) == 41


def test_a_cache_that_cannot_be_written_costs_nothing_but_time(studio):
    takes = {studio.record("One."): "One.", studio.record("Two."): "Two."}
    studio.sandbox.env["XDG_CACHE_HOME"] = "/dev/null/cache"
    assert {name: take["text"] for name, take in studio.listed().items()} == takes
    assert "Two." in studio.wake()


def test_a_damaged_index_loses_nothing(studio):
    studio.record(), studio.push("Pushed.")
    before = studio.listed()
    indexes = list((studio.sandbox.home / ".cache").rglob("*.json"))
    assert indexes
    for damage in ("{", '{"version": 1, "bundles": [3], "work": 4}', '{"version": 9}'):
        for index in indexes:
            index.write_text(damage)
        assert studio.listed() == before


@pytest.mark.parametrize(
    "manifest",
    ["\ufeffepisode: 77\r\ntitle: River walk \r\n", "title: River walk  # for now\nepisode:\xa077 # ours\n"],
)
def test_a_manifest_gives_its_labels_however_it_was_typed(folder, manifest):
    (folder.parent.parent / "episode.yaml").write_bytes(manifest.encode())
    episode = episodes.around(folder)
    assert (episode.number, episode.title) == (77, "River walk")
