"""The one place that starts other programs. Hooks import this, so `subprocess` loads on first use."""

from __future__ import annotations

import os
import select
import time

from miadi_tui.backends.platform import files, text
from miadi_tui.backends.platform.problem import Problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from subprocess import Popen
    from typing import TypeVar

    T = TypeVar("T")

_STEP = 0.1
_GRACE = 2  # for a program that is told to end: git removes its lock files
_SIGKILL, _SIGTERM = 9, 15
_running: dict[int, str] = {}


class Ran:
    """What a program has printed, and its exit code once it has ended."""

    def __init__(self) -> None:
        self.code = 0
        self.stdout, self.stderr = bytearray(), bytearray()

    @property
    def output(self) -> str:
        return text.decode(self.stdout)

    @property
    def errors(self) -> str:
        return text.decode(self.stderr)


class Overdue(Problem):
    """A program was ended at its deadline. `ran` has what it printed until then."""

    def __init__(self, program: str, seconds: float, ran: Ran) -> None:
        super().__init__(f"{os.path.basename(program)} gave no answer in {seconds:g} s")
        self.ran = ran


def run(
    argv: Sequence[str],
    *,
    seconds: float,
    input: bytes = b"",
    env: Mapping[str, str] | None = None,
    cwd: str | None = None,
    watch: Callable[[Ran], object] | None = None,
) -> Ran:
    """Run a program to its end, with no terminal. Raises `Overdue`, or OSError if it cannot be started.

    `watch` is called as output arrives, and ten times a second. If it raises, or at the deadline, the program
    is ended with all that it started. What it leaves running after a timely exit is not waited for.
    """
    from subprocess import PIPE, Popen, TimeoutExpired

    ran, deadline = Ran(), time.monotonic() + seconds
    with Popen(
        argv, bufsize=0, env=env, cwd=cwd, stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True
    ) as process:
        _running[process.pid] = argv[0]
        try:
            pipes = _Pipes(process, input, ran)
            while process.returncode is None:
                if (left := deadline - time.monotonic()) <= 0:
                    raise Overdue(argv[0], seconds, ran)
                try:  # noqa: SIM105 - contextlib is too heavy for hooks
                    process.wait(0 if pipes.pump(min(left, _STEP)) else min(left, _STEP))
                except TimeoutExpired:
                    pass
                if process.returncode is not None:
                    pipes.pump(0)
                if watch:
                    watch(ran)
        finally:
            del _running[process.pid]
            if process.returncode is None:
                _end(process)
    ran.code = process.returncode
    return ran


class _Pipes:
    def __init__(self, process: Popen[bytes], input: bytes, ran: Ran) -> None:
        import selectors

        assert process.stdin and process.stdout and process.stderr
        self._stdin, self._unsent = process.stdin, memoryview(input)
        os.set_blocking(self._stdin.fileno(), False)
        self._open = getattr(selectors, "PollSelector", selectors.SelectSelector)()
        self._open.register(self._stdin, selectors.EVENT_WRITE)
        self._open.register(process.stdout, selectors.EVENT_READ, ran.stdout)
        self._open.register(process.stderr, selectors.EVENT_READ, ran.stderr)

    def pump(self, seconds: float) -> bool:
        """Move what can be moved. False once every pipe has closed."""
        for (_, descriptor, _, printed), _ in self._open.select(seconds) if self._open.get_map() else ():
            if printed is None:
                self._send(descriptor)
            elif data := os.read(descriptor, files.MIB):  # the most that a pipe holds
                printed += data
            else:
                self._open.unregister(descriptor)
        return bool(self._open.get_map())

    def _send(self, descriptor: int) -> None:
        try:
            self._unsent = self._unsent[os.write(descriptor, self._unsent) :]
        except BrokenPipeError:
            self._unsent = self._unsent[:0]
        if not self._unsent:
            self._open.unregister(descriptor)
            self._stdin.close()


def _signal(group: int, number: int) -> None:
    try:  # noqa: SIM105
        os.killpg(group, number)
    except (ProcessLookupError, PermissionError):  # macOS refuses a group of zombies
        pass


def _end(process: Popen[bytes]) -> None:
    from subprocess import TimeoutExpired

    _signal(process.pid, _SIGTERM)
    try:
        process.wait(_GRACE)
    except TimeoutExpired:
        pass
    finally:
        _signal(process.pid, _SIGKILL)


def end_running(program: str) -> None:
    """End every `run` of this program that another thread has under way, before this process exits."""
    for group, running in tuple(_running.items()):
        if running == program:
            _signal(group, _SIGTERM)


def ask(argv: list[str], *, seconds: float) -> Ran:
    """`run` for hooks, where importing `subprocess` takes longer than asking tmux. It drops stderr."""
    ours, theirs = os.pipe()
    try:
        streams: list[tuple[object, ...]] = [
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_DUP2, theirs, 1),
            (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
        ]
        try:
            pid = os.posix_spawnp(argv[0], argv, os.environ, file_actions=streams)
        finally:
            os.close(theirs)
        ran, deadline = Ran(), time.monotonic() + seconds
        while select.select([ours], [], [], max(0, deadline - time.monotonic()))[0]:
            if not (more := os.read(ours, 65536)):
                ran.code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
                return ran
            ran.stdout += more
        os.kill(pid, _SIGKILL)
        os.waitpid(pid, 0)
        raise Overdue(argv[0], seconds, ran)
    finally:
        os.close(ours)


def forked(work: Callable[[], T]) -> Callable[[float], T | None]:
    """Do `work` on another core, in a copy of this process, which must have no other thread yet.

    Call what it returns with the seconds to wait. That gives None if the work failed, or is not over yet.
    """
    import pickle
    from threading import Event, Thread

    ours, theirs = os.pipe()
    if not (pid := os.fork()):
        try:
            os.close(ours)
            with open(theirs, "wb") as pipe:
                pipe.write(pickle.dumps(work()))
        finally:
            os._exit(0)
    os.close(theirs)
    received, over = bytearray(), Event()

    def collect() -> None:
        with open(ours, "rb") as pipe:
            received.extend(pipe.read())
        over.set()
        os.waitpid(pid, 0)

    Thread(target=collect, daemon=True).start()

    def result(seconds: float) -> T | None:
        try:
            return pickle.loads(received) if over.wait(seconds) else None
        except (EOFError, pickle.UnpicklingError):
            return None

    return result


class Background:
    """A program that we do not wait for, with none of our pipes or locks. Its output goes to `log`.

    One that `outlives` us has a session of its own, so closing our terminal does not end it.
    """

    def __init__(
        self,
        argv: Sequence[str],
        *,
        log: files.AnyPath = os.devnull,
        env: Mapping[str, str] | None = None,
        cwd: str | None = None,
        outlives: bool = True,
    ) -> None:
        from subprocess import DEVNULL, Popen
        from threading import Thread

        output = files.open_file(log, os.O_WRONLY | os.O_APPEND)
        try:
            self._process = Popen(
                argv,
                stdin=DEVNULL,
                stdout=output,
                stderr=output,
                env=env,
                cwd=cwd,
                start_new_session=outlives,
            )
        finally:
            os.close(output)
        self.pid = self._process.pid
        self._reaper = Thread(target=self._process.wait, daemon=True)  # a long-lived parent leaves no zombie
        self._reaper.start()

    def wait(self, seconds: float = 0) -> int | None:
        """Its exit code, or None if it still runs after `seconds`."""
        self._reaper.join(seconds)
        return self._process.returncode

    def end(self) -> int | None:
        """Its exit code, which is negative if it was still running."""
        self._process.terminate()
        return self.wait(_GRACE)


def in_terminal(argv: Sequence[str], *, keep_errors: bool = False) -> Ran:
    """Give a program our terminal for as long as the user wants: an editor, or `tmux attach`."""
    import subprocess

    done, ran = subprocess.run(argv, stderr=subprocess.PIPE if keep_errors else None), Ran()
    ran.code, ran.stderr = done.returncode, bytearray(done.stderr or b"")
    return ran
