"""The cache may be deleted at any moment, so it holds no lock and no work in progress."""

import shutil
from pathlib import Path

import pytest

from miadi_tui.backends.phone import transcribe
from miadi_tui.backends.platform import files, places, store


def test_an_edit_of_a_cached_file_still_excludes_another_once_the_cache_is_gone(sandbox):
    document = store.Document(places.cache("notes.json"))
    document.write({})
    with document.edit():
        shutil.rmtree(places.cache())
        with pytest.raises(files.Busy), files.Lock(places.lock(document.path), wait=0):
            pass


def test_fetching_and_indexing_take_no_lock_in_the_cache(studio, sandbox):
    studio.record()
    studio.mia("status")
    sandbox.run("miadi-console", "search", "river")
    cached = [path for path in Path(places.cache()).rglob("*") if path.is_file()]
    assert cached and not [path for path in cached if path.suffix in (".lock", ".updating")]


def test_the_pieces_of_a_take_outlast_the_cache(sandbox):
    sandbox.program("ffmpeg", "echo piece > 000.m4a")
    (take := sandbox.home / "take.m4a").write_bytes(b"audio")
    with transcribe.RemoteTranscriber("", "", "").pieces(str(take)) as (piece,):
        shutil.rmtree(places.cache(), ignore_errors=True)
        assert Path(piece).read_text() == "piece\n"
