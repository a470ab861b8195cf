"""A stand-in for Claude Code, light enough to run a hundred of. It imports only the standard library.

It keeps a session file and a transcript, runs the hooks of each `--plugin-dir`, and logs what happens
to it in `~/stand-in.jsonl`. Lines reach it from the keyboard, or through its pipe in `~/.stand-in/`.
It answers a prompt at once, or after working for the seconds in `$STAND_IN_PACE`.
"""

import json
import os
import select
import signal
import sys
import termios
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

LOG, PIPES, SCENE, PACE = "stand-in.jsonl", ".stand-in", "STAND_IN_SCENE", "STAND_IN_PACE"
_LINE_SECONDS, _LINES_A_TOOL = 0.1, 30
_PASTE, _PASTED = "\x1b[200~", "\x1b[201~"
_LEFT, _CTRL_A, _CTRL_O = "\x1b[D", "\x01", "\x0f"
_SAVE, _RESTORE = "\x1b7", "\x1b8"  # the cursor's place
_DIM, _WARM, _GREEN, _PLAIN = "\x1b[90m", "\x1b[38;5;173m", "\x1b[32m", "\x1b[0m"


def _values(flag: str) -> list[str]:
    return [value for word, value in zip(sys.argv, sys.argv[1:], strict=False) if word == flag]


def _new_id() -> str:
    return "-".join(os.urandom(size).hex() for size in (4, 2, 2, 2, 6))


def _append(path: str, record: object) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "ab", buffering=0) as file:
        file.write(json.dumps(record).encode() + b"\n")


class Agent:
    def __init__(self) -> None:
        scene = json.loads(os.environ.pop(SCENE, "{}"))
        self.cwd, self.home = os.getcwd(), os.path.expanduser("~")
        self.config = os.environ.get("CLAUDE_CONFIG_DIR") or f"{self.home}/.claude"
        self.resumed = [] if "--fork-session" in sys.argv else _values("--resume")
        self.session_id = [_new_id(), *_values("--session-id"), *self.resumed][-1]
        self.name = [os.path.basename(self.cwd), *_values("--name")][-1]
        if self.resumed and os.path.exists(self.transcript):  # a resumed session keeps its name
            with open(self.transcript) as lines:
                titles = [json.loads(line)["customTitle"] for line in lines if '"customTitle"' in line]
            self.name = [self.name, *titles, *_values("--name")][-1]
        self.status, self.since = scene.get("status", "idle"), time.time() - scene.get("age", 0)
        self.waiting_for, self.asks = "permission prompt", scene.get("asks", "make test")
        self.said: list[list[str]] = scene.get("said", [])
        self.typed, self.ahead = "", ""  # the input, before and after the cursor
        self.suggestion = scene.get("suggestion", "")
        self.view = "chat"  # ctrl+o shows the `transcript`, and ← the `agents`
        self.parked = self.pasting = self.deaf = False
        self.printed = 0  # lines, since `/print`
        self.due: tuple[float, str] | None = None  # when its work ends, and with which words
        self.file = f"{self.config}/sessions/{os.getpid()}.json"

    @property
    def transcript(self) -> str:
        folder = "".join(letter if letter.isascii() and letter.isalnum() else "-" for letter in self.cwd)
        return f"{self.config}/projects/{folder}/{self.session_id}.jsonl"

    def log(self, event: str, **facts: object) -> None:
        record = {"event": event, "pid": os.getpid(), "session_id": self.session_id, **facts}
        _append(f"{self.home}/{LOG}", record)

    def publish(self) -> None:
        try:
            with open("/proc/self/stat") as stat:
                started = stat.read().rpartition(")")[2].split()[19]
        except OSError:
            started = ""
        record = {"pid": os.getpid(), "procStart": started, "sessionId": self.session_id, "cwd": self.cwd}
        record |= {"entrypoint": "cli", "name": self.name, "nameSource": "user", "status": self.status}
        record |= {"statusUpdatedAt": int(self.since * 1000), "updatedAt": int(time.time() * 1000)}
        record |= {"waitingFor": self.waiting_for} if self.status == "waiting" else {}
        record |= {"parkedJobId": self.session_id[:8]} if self.parked else {}
        os.makedirs(os.path.dirname(self.file), exist_ok=True)
        with open(self.file + ".new", "w") as file:
            json.dump(record, file)
        os.replace(self.file + ".new", self.file)

    def become(self, status: str) -> None:
        self.status, self.since, self.due = status, time.time(), None
        self.publish()

    def fire(self, event: str, **fields: object) -> None:
        """Run the plugins' hooks for `event`, as their parent."""
        payload = {"session_id": self.session_id, "transcript_path": self.transcript, "cwd": self.cwd}
        payload_text = json.dumps({**payload, "hook_event_name": event, **fields})
        for plugin in dict.fromkeys(_values("--plugin-dir")):
            import subprocess

            with open(f"{plugin}/hooks/hooks.json") as file:
                groups = json.load(file)["hooks"].get(event, [])
            env = {**os.environ, "CLAUDE_PID": str(os.getpid()), "CLAUDE_CODE_SESSION_ID": self.session_id}
            env |= {"CLAUDE_PLUGIN_ROOT": plugin, "CLAUDE_PROJECT_DIR": self.cwd}
            env["CLAUDE_CODE_ENTRYPOINT"] = "cli"
            for hook in (hook for group in groups for hook in group["hooks"]):
                argv = [word.replace("${CLAUDE_PLUGIN_ROOT}", plugin) for word in _command(hook)]
                done = subprocess.run(
                    argv, input=payload_text, env=env, capture_output=True, text=True, start_new_session=True
                )
                self.log("hook", hook=event, code=done.returncode, stdout=done.stdout, stderr=done.stderr)

    def begin(self, source: str) -> None:
        _append(self.transcript, {"type": "custom-title", "customTitle": self.name})
        self.publish()
        self.fire("SessionStart", source=source)

    def end(self, reason: str) -> "NoReturn":
        for number in (signal.SIGHUP, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        os.unlink(self.file)
        self.fire("SessionEnd", reason=reason)
        self.log("end", reason=reason)
        raise SystemExit

    def record(self, role: str, words: str, **facts: object) -> None:
        self.said.append([role, words])
        message = {"role": role, "content": [{"type": "text", "text": words}]}
        now = time.time()
        at = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(now)) + f".{int(now % 1 * 1000):03}Z"
        _append(self.transcript, {"type": role, "message": message, "timestamp": at, **facts})

    def finish(self, reply: str, *, failed: bool = False) -> None:
        self.record("assistant", reply, isApiErrorMessage=failed)
        self.fire("StopFailure" if failed else "Stop", last_assistant_message=reply)
        self.become("idle")

    def hear(self, prompt: str) -> None:
        self.log("prompt", text=prompt)
        self.fire("UserPromptSubmit", prompt=prompt)
        self.record("user", prompt)

    def use_tool(self, file: str) -> None:
        call = {"type": "tool_use", "id": _new_id(), "name": "Read", "input": {"file_path": file}}
        _append(self.transcript, {"type": "assistant", "message": {"role": "assistant", "content": [call]}})

    def print_more(self) -> None:
        self.printed += 1
        self.said = [*self.said[-7:], ["assistant", f"Line {self.printed} of a long answer."]]
        if self.printed % _LINES_A_TOOL == 0:
            self.use_tool(f"notes-{self.printed}.md")

    def work(self, seconds: float, reply: str) -> None:
        self.use_tool("notes.md")
        self.become("busy")
        self.due = time.monotonic() + seconds, reply

    def answer(self, prompt: str) -> None:
        self.hear(prompt)
        if pace := float(os.environ.get(PACE, 0)):
            task = " ".join(prompt.split())[:60]
            self.work(pace, f"I am a stand-in, so I only went through the motions. Done: “{task}”")
        else:
            self.finish("Noted. I am a stand-in, so that is as far as I can take it.")

    def take(self, line: str) -> None:
        verb, _, rest = line.partition(" ")
        if verb == "/exit":
            self.end("prompt_input_exit")
        elif verb == "/clear":
            self.fire("SessionEnd", reason="clear")
            self.session_id, self.said = _new_id(), []
            self.begin("clear")
        elif verb == "/rename":
            self.name = rest
            self.publish()
        elif verb in ("/busy", "/idle", "/waiting"):
            self.waiting_for = rest or "permission prompt"
            self.become(verb[1:])
        elif verb in ("/finish", "/fail"):  # a turn ends with these words
            self.finish(rest, failed=verb == "/fail")
        elif verb == "/work":  # for so many seconds, then the turn ends with these words
            seconds, _, reply = rest.partition(" ")
            self.work(float(seconds), reply)
        elif verb == "/print":  # from now on, whenever it is busy
            self.print_more()
        elif verb == "/hear":
            self.hear(rest)
        elif verb == "/deaf":  # from now on, what is entered goes nowhere
            self.deaf = True
        elif verb == "/unknown":
            _append(self.transcript, {"type": "system", "content": f"Unknown command: {verb}"})
        elif verb == "/fire":
            event, _, fields = rest.partition(" ")
            self.fire(event, **json.loads(fields or "{}"))
        elif line.startswith("!"):
            self.log("shell", command=line[1:])
            content = f"<bash-input>{line[1:]}</bash-input>"
            _append(self.transcript, {"type": "user", "message": {"role": "user", "content": content}})
        elif line.strip():
            self.answer(line)
        self.log("done", line=line)

    def press(self, keys: str) -> None:
        self.log("keys", keys=keys)
        while keys:
            key = next((each for each in (_PASTE, _PASTED, _LEFT) if keys.startswith(each)), keys[0])
            keys = keys[len(key) :]
            if key in (_PASTE, _PASTED):
                self.pasting = key == _PASTE
            elif self.status == "waiting" and key in "\r12":
                self.become("idle")
            elif key == "\x1b" and not keys and self.status != "idle":
                self.record("user", "[Request interrupted by user]")
                self.become("idle")
            elif key == _CTRL_O:
                self.view = "chat" if self.view == "transcript" else "transcript"
            elif self.view != "transcript":
                self.edit(key)

    def edit(self, key: str) -> None:
        line = self.typed + self.ahead
        if key == _LEFT and not line:
            self.view, self.parked = "agents", True
            self.publish()
        elif key in (_LEFT, _CTRL_A):
            at = max(len(self.typed) - 1, 0) if key == _LEFT else 0
            self.typed, self.ahead = line[:at], line[at:]
        elif key != "\r" or self.pasting:
            self.typed = self.typed[:-1] if key == "\x7f" else self.typed + key.replace("\r", "\n")
        elif self.typed.endswith("\\"):
            self.typed = self.typed[:-1] + "\n"
        else:
            self.typed = self.ahead = ""
            if not (self.deaf or self.parked):
                self.take(line.rstrip())

    def input(self, width: int) -> str:
        """The input's rows, with the cursor's place saved."""
        sign, line = "❯ " if self.view == "agents" else "❯\xa0", self.typed + _SAVE + self.ahead
        if line.startswith("!"):
            sign, line = "!\xa0", line[1:]
        if len(line) > 800 or line.count("\n") > 2:
            line = "[Pasted text #1]" + _SAVE
        if line == _SAVE:
            return f"{sign}{_SAVE}\x1b[7m{self.suggestion[:1]}{_PLAIN}{_DIM}{self.suggestion[1:]}{_PLAIN}"
        step = width // 2 - 1  # a letter may be two cells wide
        parts = line.replace(_SAVE, "\0").expandtabs(4).split("\n")
        rows = [part[at : at + step] for part in parts for at in range(0, len(part) or 1, step)]
        return sign + "\n  ".join(rows).replace("\0", _SAVE)

    def draw(self) -> None:
        width = min(os.get_terminal_size().columns, 100)
        rule = _DIM + "─" * width + _PLAIN
        lines = [f"{_WARM}✻{_PLAIN} Stand-in agent {_DIM}· {self.name}{_PLAIN}", ""]
        marks = {"user": f"{_DIM}>", "tool": f"{_GREEN}●{_PLAIN}", "assistant": "●"}
        for role, words in self.said[-8:]:
            lines += [f"{marks[role]} {words[:400]}{_PLAIN}", ""]
        if self.status == "waiting":
            lines += [rule, " Bash command", f"   {self.asks}", "", " Do you want to proceed?"]
            lines += [f" {_WARM}❯ 1. Yes{_PLAIN}", "   2. No"]
        elif self.view == "transcript":
            lines += [rule, "  Showing detailed transcript"]
        else:
            lines += [f"{_WARM}✻ Working…{_PLAIN}", ""] if self.status == "busy" else []
            # The lower rule's row is made first: scrolling to it later would move the saved place.
            rows = self.input(width)
            below = rows.partition(_SAVE)[2].count("\n") + 1
            lines += [rule, rows.replace(_SAVE, "\x1bD" * below + f"\x1b[{below}A" + _SAVE), rule + _RESTORE]
        os.write(1, ("\x1b[H\x1b[2J" + "\n".join(lines)).encode(errors="replace"))


def _command(hook: "dict[str, Any]") -> list[str]:
    return [hook["command"], *hook["args"]] if "args" in hook else ["/bin/sh", "-c", hook["command"]]


def _serve(agent: Agent) -> None:
    import codecs

    os.makedirs(f"{agent.home}/{PIPES}", exist_ok=True)
    path = f"{agent.home}/{PIPES}/{os.getpid()}"
    if not os.path.exists(path):  # an earlier stand-in may have had this pid
        os.mkfifo(path)
    pipe, decoder = os.open(path, os.O_RDWR), codecs.getincrementaldecoder("utf-8")("replace")
    wanted = ("MIADI_TEAM", "MIADI_LAUNCH_ALIAS", "CLAUDE_CONFIG_DIR", "TMUX_PANE")
    variables = {name: os.environ[name] for name in wanted if name in os.environ}
    agent.log("start", cwd=agent.cwd, arguments=sys.argv[1:], env=variables)
    agent.begin("resume" if agent.resumed else "startup")
    agent.draw()
    agent.log("ready", pane=os.environ.get("TMUX_PANE"))
    if PACE in os.environ and sys.argv[-2:-1] == ["--"]:
        agent.answer(sys.argv[-1])
    while True:
        agent.draw()
        pause = _LINE_SECONDS if agent.printed and agent.status == "busy" else None
        left = max(agent.due[0] - time.monotonic(), 0) if agent.due else pause
        if not (ready := select.select([pipe, 0], [], [], left)[0]):
            agent.finish(agent.due[1]) if agent.due else agent.print_more()
        elif pipe in ready:
            for line in os.read(pipe, 1 << 16).decode().splitlines():
                agent.take(line)
        elif keys := os.read(0, 1 << 16):
            agent.press(decoder.decode(keys))
        else:
            agent.end("other")


def main() -> None:
    if {"-p", "--print"} & set(sys.argv):  # whatever stood in for the model before we were installed
        os.execv(sys.argv[0] + "-print", sys.argv)
    if "--version" in sys.argv:
        print("2.1.0 (a stand-in)")
        return
    agent = Agent()
    if agent.resumed and not os.path.exists(agent.transcript):
        sys.exit(f"No conversation found with session ID: {agent.session_id}")
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, lambda *_: agent.end("other"))
    before, raw = termios.tcgetattr(0), termios.tcgetattr(0)
    raw[0] &= ~termios.ICRNL
    raw[3] &= ~(termios.ICANON | termios.ECHO)
    termios.tcsetattr(0, termios.TCSANOW, raw)
    os.write(1, b"\x1b[?2004h")
    try:
        _serve(agent)
    except OSError:  # the terminal has gone
        agent.end("other")
    finally:
        if os.isatty(0):
            os.write(1, b"\x1b[?2004l\n\x1b[J")
            termios.tcsetattr(0, termios.TCSANOW, before)
