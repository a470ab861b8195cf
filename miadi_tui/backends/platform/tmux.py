"""The tmux server that `TMUX`, else `TMUX_TMPDIR`, names. Nothing here ever starts one."""

import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from miadi_tui.backends.platform import child
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import decode

if TYPE_CHECKING:
    from miadi_tui.backends.platform.libtmux_handles import ServerHandle

DEADLINE = 5
NOTE_OPTION = "@miadi-resume"  # shared with tide
_NO_SERVER = ("no server running", "No such file or directory", "Connection refused", "server exited")
_FIELDS = (
    *("socket_path", "pid", "start_time", "pane_id", "session_name", "window_index", "pane_index"),
    *("session_id", "pane_pid", "pane_current_command", "pane_current_path", NOTE_OPTION, "@miadi-team"),
)


class NoServer(Problem):
    def __init__(self) -> None:
        super().__init__("no tmux server is running", "Start one with `tmux`.")


class Server(NamedTuple):
    """Pane ids start again with each server, so an id means nothing without this."""

    socket: str
    pid: int
    started: int


class Pane(NamedTuple):
    server: Server
    pane_id: str
    session: str
    window: int
    position: int
    session_id: str  # tmux's own, such as `$3`: names match by prefix, so they make poor targets
    pid: int
    command: str
    cwd: str
    note: str
    team: str

    @property
    def address(self) -> str:
        return f"{self.session}:{self.window}.{self.position}"

    @property
    def id(self) -> str:
        return f"pane:{self.server.pid}.{self.server.started}/{self.pane_id}"


def be_patient() -> None:
    """For a command that nobody waits for: at boot, a loaded machine can hold tmux up for many seconds."""
    global DEADLINE
    DEADLINE = 60


def inside() -> bool:
    return bool(os.environ.get("TMUX"))


def socket() -> str:
    """Where our server listens, or would."""
    folder = os.path.realpath(os.environ.get("TMUX_TMPDIR") or "/tmp")
    return os.environ.get("TMUX", "").split(",")[0] or f"{folder}/tmux-{os.getuid()}/default"


def _failure(complaint: str) -> Problem:
    return NoServer() if any(sign in complaint for sign in _NO_SERVER) else Problem(f"tmux: {complaint}")


def run(*arguments: str, input: bytes = b"") -> bytes:
    try:
        ran = child.run(["tmux", "-u", "-N", *arguments], seconds=DEADLINE, input=input)
    except FileNotFoundError:
        raise Problem("tmux is not on PATH", "Install tmux 3.2a or later.") from None
    except child.Overdue as overdue:
        raise Problem(overdue.cause, "See whether its server is stopped.") from None
    if ran.code:
        raise _failure(ran.errors.strip())
    return bytes(ran.stdout)


def text(*arguments: str) -> str:
    return decode(run(*arguments))


def copy(text: str) -> None:
    """Into tmux's buffer, and through it to the terminal's clipboard: tmux ignores a program's own OSC 52."""
    run("load-buffer", "-w", "-", input=text.encode(errors="replace"))


def rows(fields: tuple[str, ...], *command: str) -> list[list[str]]:
    """Rows of formatted fields. Folders may hold any byte, so a random token ends each field."""
    token = f"x{os.urandom(4).hex()}"
    output = run(*command, "".join(f"#{{{field}}}{token}" for field in fields) + f"${token}")
    if f"\\${token}".encode() in output:  # tmux 3.4 escapes whatever looks like a variable
        output = re.sub(rb"\\(?=\$[A-Za-z_{])", b"", output)
    words = output.decode(errors="surrogateescape").replace(f"{token}${token}", token).split(token)
    found = [words[at : at + len(fields)] for at in range(0, len(words) - 1, len(fields))]
    return [[row[0].removeprefix("\n"), *row[1:]] for row in found]


def session_name(printed: str) -> str:
    """The name as it was given. tmux escapes it, and each version puts more or fewer `\\` before a `$`."""
    if "\\" not in printed:
        return printed
    return re.sub(
        r"\\+(\$)(?=[A-Za-z_{])|\\([\\abfnrtv]|[01][0-7]{2})",
        lambda found: found[1] or found[0].encode().decode("unicode_escape"),
        printed,
    )


def _pane(row: list[str]) -> Pane:
    path, server_pid, started, pane_id, session, window, position, session_id, pid, *rest = row
    server = Server(path, int(server_pid), int(started))
    where = (session_name(session), int(window), int(position))
    return Pane(server, pane_id, *where, session_id, int(pid or 0), *rest)


def listings(pane_id: str = "") -> list[Pane]:
    """Each pane at each of its addresses: grouped sessions share their windows, as do links."""
    only = ("-f", f"#{{==:#{{pane_id}},{pane_id}}}") if pane_id else ()
    try:
        return list(map(_pane, rows(_FIELDS, "list-panes", "-a", *only, "-F")))
    except Problem as problem:
        if "no current target" in problem.cause:  # a server kept alive without sessions
            return []
        raise


def panes(pane_id: str = "") -> list[Pane]:
    """Every pane, or just that one, at its first address."""
    found: dict[str, Pane] = {}
    for pane in listings(pane_id):
        found.setdefault(pane.pane_id, pane)
    return list(found.values())


def panes_with(*more: str) -> list[tuple[Pane, list[str]]]:
    """Every pane at each of its addresses, with those fields of it."""
    return [
        (_pane(row[len(more) :]), row[: len(more)])
        for row in rows((*more, *_FIELDS), "list-panes", "-a", "-F")
    ]


def server() -> Server:
    ((path, pid, started),) = rows(_FIELDS[:3], "display-message", "-p")
    return Server(path, int(pid), int(started))


def server_and_panes() -> tuple[Server | None, list[Pane]]:
    try:
        found = panes()
        return found[0].server if found else server(), found
    except NoServer:
        return None, []


def fresh(pane: Pane) -> Pane:
    """That very pane as it is now."""
    for now in panes(pane.pane_id):
        if now.id == pane.id:
            return now
    raise Problem(f"the pane {pane.address} has closed")


def title(pane: Pane) -> str:
    return rows(("pane_title",), "display-message", "-p", "-t", pane.pane_id)[0][0]


def nearest() -> Pane:
    """Our own pane, else the one last used."""
    found = {pane.pane_id: pane for pane in panes()}
    if not found:
        raise Problem("tmux has no session", "Start one with `tmux`.")
    ((pane_id,),) = rows(("pane_id",), "display-message", "-p")
    return found.get(pane_id) or next(iter(found.values()))


def option(name: str) -> str:
    """A global option; empty when unset."""
    return text("show-options", "-gqv", name).strip()


def _libtmux() -> "ServerHandle":
    from miadi_tui.backends.platform.libtmux_handles import ServerHandle

    return ServerHandle(text)


def _literal(word: str) -> str:
    """For the arguments that tmux expands, where `#(…)` would run a command."""
    return word.replace("#", "##")


def unheeded(command: str) -> str:
    """For `run-shell`, which would wait for all that holds the output open, and show it or a failure."""
    return _literal(f"{command} >/dev/null 2>&1 || true")


def in_popup() -> bool:
    """Whether we run under tmux, but in no pane."""
    if not inside():
        return False
    terminals = {tty for (tty,) in rows(("pane_tty",), "list-panes", "-a", "-F")}
    return os.isatty(0) and os.ttyname(0) not in terminals


def jump(pane: Pane, *, client: str = "", looking_at: str = "") -> None:
    """From inside tmux: bring the pane before that client, or the one that shows `looking_at` or our pane."""
    pane = fresh(pane)
    clients = rows(("client_activity", "client_name", "pane_id"), "list-clients", "-F")
    if not clients:
        select(pane)
        return
    ours = looking_at or os.environ.get("TMUX_PANE")
    _, client, _ = max(clients, key=lambda each: (each[1] == client, each[2] == ours, int(each[0])))
    _libtmux().pane(pane.pane_id).cmd("switch-client", "-c", client)


def select(pane: Pane) -> None:
    """Make the pane the one that its session shows."""
    _libtmux().window_of(pane.pane_id).select()
    _libtmux().pane(pane.pane_id).select()


def attach_command(pane: Pane) -> list[str]:
    """From outside tmux: run this in the user's terminal."""
    return ["tmux", "-u", "-N", "attach-session", "-t", pane.pane_id]


def _spells_out_keys() -> bool:
    """From 3.7 on, a paste turns Escape into `^[`, unless it is given `-S`."""
    return bool(re.search(r"\[-[a-z]*S", text("list-commands", "paste-buffer")))


def paste(pane: Pane, text: str, *, bracketed: bool = True) -> None:
    """Unlike keys, a paste reaches this pane alone, even in a synchronized window."""
    buffer, handle = f"miadi-{os.urandom(6).hex()}", _libtmux().pane(pane.pane_id)
    run("load-buffer", "-b", buffer, "-", input=text.encode(errors="replace"))
    try:
        if bracketed:  # in copy mode tmux would leave the brackets out, and each line would be entered
            handle.copy_mode(cancel=True)
        elif not text.isspace() and _spells_out_keys():
            handle.cmd("paste-buffer", "-S", "-d", "-b", buffer)
            return
        handle.paste_buffer(buffer_name=buffer, delete_after=True, bracket=bracketed)
    except Problem:
        run("delete-buffer", "-b", buffer)
        raise


def enter(pane: Pane) -> None:
    paste(pane, "\n", bracketed=False)


def set_note(pane: Pane, note: str) -> None:
    """An empty note removes it."""
    handle = _libtmux().pane(pane.pane_id)
    if note:
        handle.set_option(NOTE_OPTION, note)
    else:
        handle.unset_option(NOTE_OPTION)


def _open(*command: str, cwd: str, runs: Sequence[str] = ()) -> Pane:
    """By `cmd`: libtmux's `split`, `new_window` and `new_session` also list panes, with no deadline."""
    (pane_id,) = _libtmux().cmd(*command, "-d", "-P", "-F", "#{pane_id}", "-c", _literal(cwd), *runs).stdout
    if opened := panes(pane_id):
        return opened[0]
    raise Problem("the new pane closed at once", "Check tmux's default-command and default-shell.")


def new_session(name: str, cwd: str, window: int | None = None) -> Pane:
    """A session with one shell, in the window numbered `window`."""
    server()
    # `-E`: the session takes nothing from our own environment.
    pane = _open("new-session", "-E", "-s", _literal(name), cwd=cwd)
    if window is None or window == pane.window:
        return pane
    _libtmux().cmd("move-window", "-s", pane.pane_id, target=f"{pane.session_id}:{window}")
    return fresh(pane)


def new_window(
    beside: Pane, cwd: str, *, name: str = "", index: int | None = None, runs: Sequence[str] = ()
) -> Pane:
    """A shell, or what it `runs`, in a new window of the same session, which stays on the window it shows."""
    target = f"{fresh(beside).session_id}:{'' if index is None else index}"
    return _open("new-window", "-t", target, *(["-n", _literal(name)] if name else []), cwd=cwd, runs=runs)


def split(pane: Pane, cwd: str) -> Pane:
    """A shell that follows `pane` in its window."""
    try:
        return _open("split-window", "-t", fresh(pane).pane_id, cwd=cwd)
    except Problem as problem:
        if "no space" not in problem.cause:
            raise
    _libtmux().window_of(pane.pane_id).select_layout("tiled")
    return _open("split-window", "-t", pane.pane_id, cwd=cwd)


def kill_session(pane: Pane) -> None:
    _libtmux().session(fresh(pane).session_id).kill()
