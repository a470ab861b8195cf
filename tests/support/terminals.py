"""Agents on a sandbox's tmux server, the ways that server can die, and what is left afterwards."""

import json
import os
import signal
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

from miadi_tui.backends.platform import jsonl, processes, tmux
from miadi_tui.backends.restore import restore_plan
from miadi_tui.backends.terminals.source import TerminalsSource
from miadi_tui.demo import agents, panes
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import wait_for
from tests.support import REPOSITORY

CAPTURED = ("--plugin-dir", str(REPOSITORY / "plugins/miadi-session-observability"))
HOUR, DAY = 3600, 86_400


def folder(sandbox, name):
    (path := sandbox.home / name).mkdir(parents=True, exist_ok=True)
    return path


def settings(sandbox, **values):
    values = {"agent_memory_mb": 1, "pace": 0, "memory_floor_gb": 0, **values}
    text = "[terminals]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in values.items())
    (folder(sandbox, ".config/miadi-console") / "config.toml").write_text(text)


def terminals():
    return {terminal.address: terminal for terminal in TerminalsSource().read().terminals}


def screen(sandbox, pane):
    return sandbox.tmux("capture-pane", "-p", "-J", "-t", pane).strip()


def prompted(sandbox, session, cwd=None, **options):
    """A new pane, once its shell has shown a prompt."""
    pane = agents.shell(sandbox, session, cwd, **options)
    wait_for(lambda: screen(sandbox, pane), "a prompt")
    return pane


def type_in(sandbox, pane, text, *, enter=False):
    sandbox.tmux("send-keys", "-t", pane, "-l", text)
    wait_for(lambda: text.strip() in screen(sandbox, pane), "the echo")
    if enter:
        sandbox.tmux("send-keys", "-t", pane, "Enter")


def occupy(sandbox, pane):
    type_in(sandbox, pane, "cat", enter=True)
    command = ("display-message", "-p", "-t", pane, "#{pane_current_command}")
    wait_for(lambda: sandbox.tmux(*command) == "cat", "cat")


def gone(*pids):
    wait_for(lambda: not any(map(processes.find, pids)), "processes to end")


def _family(sandbox):
    server = psutil.Process(int(sandbox.tmux("display-message", "-p", "#{pid}")))
    return [server, *server.children(recursive=True)]


def power_cut(sandbox):
    """Nothing gets to write another line."""
    family = _family(sandbox)
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for process in reversed(family):
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)
    gone(*(process.pid for process in family))


def dead_server(sandbox):
    """The agents are hung up on, and write their end lines."""
    server, *rest = _family(sandbox)
    server.kill()
    gone(server.pid, *(process.pid for process in rest))


def reboot(sandbox):
    family = _family(sandbox)
    for process in family:
        with suppress(psutil.NoSuchProcess):
            process.terminate()
    gone(*(process.pid for process in family))


def layout_of():
    return [(pane.session, pane.window, pane.position) for pane in tmux.panes()]


def resurrect(sandbox, layout):
    """What tmux-resurrect would bring back: the same addresses, as shells in the home folder."""
    for session, window, position in layout:
        if position:
            sandbox.tmux("split-window", "-t", f"={session}:{window}", "-c", sandbox.home)
        elif sandbox.run("tmux", "has-session", "-t", f"={session}", check=False).returncode == 0:
            sandbox.tmux("new-window", "-t", f"={session}:{window}", "-c", sandbox.home)
        else:
            sandbox.tmux("new-session", "-d", "-s", session)
            if window:
                sandbox.tmux("move-window", "-s", f"={session}:0", "-t", f"={session}:{window}")


def resumed(sandbox):
    """Each launch that resumed a session: its id and its folder."""
    starts = agents.log(sandbox, "start")
    return [(line["session_id"], line["cwd"]) for line in starts if "--resume" in line["arguments"]]


def cli(sandbox, *words, **options):
    return sandbox.run("miadi-console", "terminals", *words, check=False, **options)


def restore(sandbox, *flags, code=0, **options):
    done = cli(sandbox, "restore", "--json", *flags, **options)
    assert done.returncode == code, done.stderr
    return {step["session_id"] or step["address"]: step for step in json.loads(done.stdout)}


def relaunched(**choice):
    """The sessions that a restore would start."""
    return {
        step.session_id
        for step in restore_plan.plan(restore_plan.RestoreChoice(**choice)).steps
        if step.action == "relaunch"
    }


def past(sandbox, session_id, address="lab:0.0", *, ago=HOUR, cwd=None, pane_id=None, end=None, **fields):
    """An agent of an earlier server, as the kit's hooks recorded it. `end` is a reason and how long ago."""
    cwd, at = cwd or folder(sandbox, "work"), time.time() - ago
    session, _, indexes = address.rpartition(":")
    window, position = map(int, indexes.split("."))
    place = {"session": session, "window": window, "pane": position, "socket": tmux.socket()}
    place["pane_id"] = pane_id or f"%{int.from_bytes(address.encode()) % 9973}"
    fields = {"tmux": place, "pid": 4_000_000 + int(ago) % 1000, **fields}
    path = Path(fields.get("transcript_path") or panes.transcript(sandbox, session_id, cwd))
    jsonl.append(path, {"type": "user", "cwd": str(cwd)})
    os.utime(path, (at, at))
    panes.bind(sandbox, session_id, cwd, at, **fields)
    if end:
        ended = fields | {"event": "session.end", "source": end[0], "tmux": None}
        panes.bind(sandbox, session_id, cwd, time.time() - end[1], **ended)
    return path


def picture(sandbox, name, ago, terminals):
    """A row in tide's store. Each terminal is an address, its pane's pid and an agent or None."""
    store = folder(sandbox, ".miadi/navigator/context") / "snapshots.sqlite3"
    rows = []
    for number, (address, pid, agent) in enumerate(terminals):
        session, _, indexes = address.rpartition(":")
        window, position = map(int, indexes.split("."))
        row = {"tmux_pane": f"%{number}", "session_name": session, "window_index": window}
        rows.append(row | {"pane_index": position, "pid": pid, "cwd": str(sandbox.home), "agent": agent})
    with closing(sqlite3.connect(store)) as connection, connection:
        connection.execute(
            "CREATE TABLE IF NOT EXISTS context_snapshots"
            "(snapshot_id TEXT PRIMARY KEY, timestamp TEXT, timestamp_epoch REAL, payload TEXT)"
        )
        payload = json.dumps({"snapshot_id": name, "terminals": rows})
        connection.execute(
            "INSERT INTO context_snapshots VALUES (?, '', ?, ?)", (name, time.time() - ago, payload)
        )
    return store


def pictured(sandbox, session_id, **fields):
    """An agent as tide's snapshot has it, with a transcript and no binding line."""
    cwd = folder(sandbox, "work")
    jsonl.append(panes.transcript(sandbox, session_id, cwd), {"type": "user"})
    agent = {"kind": "claude", "state": "running", "session_id": session_id, "pid": 4_000_001}
    return agent | {"cwd": str(cwd), "argv": ["claude"], **fields}


def twenty_agents(sandbox, *flags):
    """Five share a folder, one has cleared, three have exited. Returns the running, and the exited."""
    running, exited = {}, set()
    for index in range(20):
        cwd = folder(sandbox, "shared" if index < 5 else f"project {index}")
        pane = agents.shell(sandbox, ("lab", "studio", "garden")[index % 3], cwd, split=index in (6, 7))
        agent = StandIn(sandbox, *flags, pane=pane)
        if index == 3:
            agent.tell("/clear")
        if index in (4, 10, 17):
            agent.tell("/exit")
            exited.add(agent.session_id)
        else:
            running[agent.session_id] = str(cwd)
    return running, exited


def kill_server(sandbox, *pids):
    """Those are hung up on. A daemon that one of them started lives on."""
    _family(sandbox)[0].kill()
    gone(*pids)
