import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from miadi_tui.backends.platform import files, jsonl, store
from miadi_tui.backends.platform.problem import Problem


def test_new_files_and_folders_are_for_their_owner_alone(sandbox):
    files.write(sandbox.home / "a/b/file", "x")
    modes = [(sandbox.home / name).stat().st_mode & 0o777 for name in ("a", "a/b", "a/b/file")]
    assert modes == [0o700, 0o700, 0o600]


def test_a_write_that_must_not_replace_leaves_the_first(sandbox):
    files.write(path := sandbox.home / "folder/file", "first", replace=False)
    with pytest.raises(FileExistsError):
        files.write(path, "second", replace=False)
    assert [(each.name, each.read_text()) for each in path.parent.iterdir()] == [("file", "first")]


@pytest.mark.parametrize("write", ["files.write(path, 'x' * 9000)", "files.append(path, b'x' * 9000)"])
def test_a_full_disk_leaves_the_file_as_it_was(sandbox, write):
    files.write(path := sandbox.home / "folder/file", "whole\n")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))"
    script = f"from miadi_tui.backends.platform import files; {limit}; path = {str(path)!r}; {write}"
    assert "File too large" in sandbox.run(sys.executable, "-c", script, check=False).stderr
    assert [(each.name, each.read_text()) for each in path.parent.iterdir()] == [("file", "whole\n")]


def test_a_line_torn_by_a_crash_costs_that_line_only(sandbox):
    (path := sandbox.home / "ledger").write_bytes(b'{"a":1}{"a":2}\n\n{\n  "a": 3\n}\n{"a":"torn')
    jsonl.append(path, {"a": "line\u2028break \ud83d"})
    assert [record["a"] for record in jsonl.read(path)] == [1, 2, 3, "line\u2028break \ud83d"]
    assert "\u2028" not in path.read_text()


def test_typed_text_reads_alike_however_it_was_saved_or_names_the_line(sandbox):
    (path := sandbox.home / "typed").write_bytes("\ufeffété\r\nhiver\r".encode())
    assert files.read_text(path) == "été\nhiver\n"
    path.write_bytes("one\nété".encode("latin-1"))
    with pytest.raises(Problem, match="line 2: not UTF-8"):
        files.read_text(path)
    with pytest.raises(Problem, match="over the limit"):
        files.read_text(path, 3)
    os.mkfifo(sandbox.home / "pipe")
    with pytest.raises(Problem, match="not a regular file"):
        files.read_text(sandbox.home / "pipe")


def test_concurrent_edits_of_a_document_are_all_kept(sandbox):
    def edit(number):
        with store.Document(sandbox.home / "document").edit() as content:
            content[str(number)] = number

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(edit, range(40)))
    assert len(store.Document(sandbox.home / "document").read()) == 40


@pytest.mark.parametrize(
    ("content", "cause"), [('{"version": 1, "a"', "damaged"), ('{"version": 2}', "Upgrade")]
)
def test_a_damaged_or_newer_document_is_kept_and_reported(sandbox, content, cause):
    (path := sandbox.home / "document").write_text(content)
    with pytest.raises(Problem, match=cause), store.Document(path).edit() as changed:
        changed["a"] = 1
    assert path.read_text() == content


def test_nobody_waits_for_a_suspended_holder_of_a_long_lock(sandbox):
    path = sandbox.home / "lock"
    code = (
        f"import time, {files.__name__} as f\nwith f.Lock('{path}', None): print(flush=True); time.sleep(600)"
    )
    holder = sandbox.start(sys.executable, "-c", code)
    holder.stdout.readline()
    holder.send_signal(signal.SIGSTOP)
    with pytest.raises(files.Suspended, match=f"kill -CONT {holder.pid}"), files.Lock(path, None):
        pass
    holder.kill()
    holder.wait()
    with files.Lock(path, None):
        assert int(path.read_text()) == os.getpid()


def test_skipped_lines_are_told_by_number():
    skipped = []
    data = b'junk\n{"a":1}\n\n{"b":\n{\n "c": 3\n}\n{"d":4}{"e'
    assert [*jsonl.parse(data, skipped)] == [{"a": 1}, {"c": 3}, {"d": 4}]
    assert skipped == [1, 4, 8]
