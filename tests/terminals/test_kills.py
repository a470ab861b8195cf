"""The resident console, the phone service and a link, each killed while it types a prompt or answers."""

import json
import random
import re
import subprocess
import sys
import time
from contextlib import suppress

import httpx
import psutil
import pytest

from miadi_tui.backends.platform import drafts, processes, resident
from miadi_tui.backends.terminals import prompt_queue
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.screens.key_intent import READING_SECONDS
from tests.support.phone import Phone
from tests.support.pocket import OpenPage, decision, granted, request
from tests.support.terminals import terminals

ROUNDS = 12
# As under sshd.
LINK = "from miadi_tui.servers import ssh_link as link; link.vouching.doubt = str; link.serve(once=False)"


class OpenLink(OpenPage):
    """The same messages, on a link's standard input and output."""

    def _read(self, query):
        for line in self.phone.stdout:
            with suppress(ValueError):
                self.heard.append(json.loads(line))

    def send(self, kind, **fields):
        print(json.dumps({"type": kind, **fields}), file=self.phone.stdin, flush=True)


class Wired:
    """`start` returns a process and its open session. A method leaves its last step to what it returns."""

    def __init__(self, start):
        self._start, self.process, self._call = start, None, 0

    def revive(self):
        if not (self.process and self.process.alive):
            started, self._page = self._start()
            self.process = processes.find(started.pid)
            self._page.told("Listed", loaded=True)

    def _compose(self, action, on_card, words):
        page, self._call = self._page, self._call + 1
        page.act(self._call, action, page.card(on_card))
        step = {
            "session": page.session,
            "call": self._call,
            "step": page.told("Ask", call=self._call)["step"],
        }
        page.send("Draft", text=words, **step)
        return lambda: page.send("Answer", yes=True, text=words, **step)

    def deny(self, command):
        return self._compose("deny", command, f"Not {command}")

    def reply(self, last_words, words):
        return self._compose("reply", last_words, words)

    @property
    def said_done(self):
        wanted = {"type": "Ended", "call": self._call, "state": "done"}.items()
        return any(wanted <= each.items() for each in self._page.heard)


class Resident:
    said_done, process = False, None

    def __init__(self, sandbox):
        self._sandbox, self._socket = sandbox, resident.socket()

    def _tmux(self, *arguments):
        return self._sandbox.tmux("-S", self._socket, *arguments, check=False)

    def _shows(self, pattern):
        return wait_for(lambda: re.search(pattern, self._tmux("capture-pane", "-p")), pattern)

    def revive(self):
        """As its key does: by itself it waits longer after each early death."""
        if not (self.process and self.process.alive):
            wait_for(
                lambda: self._sandbox.run("miadi-console", "tmux", "resident", "--now") and resident.running()
            )
        [found] = wait_for(
            lambda: self._sandbox.processes(lambda each: each.cmdline()[-1:] == [resident.FLAG])
        )
        self.process = processes.find(found.pid)
        self._shows(r"\? help")

    def deny(self, command):
        """Whichever request is first."""
        self._shows(command)
        self._tmux("send-keys", "g")
        time.sleep(READING_SECONDS)
        self._tmux("send-keys", "d")
        words = f"Not {self._shows(r'Deny Bash: (touch .[0-9]+)')[1]}"
        self._tmux("send-keys", "-l", words)
        self._shows(words)
        return lambda: self._tmux("send-keys", "C-s")


def is_typing(process):
    with suppress(psutil.Error):
        return any("/locks/typing/" in each.path for each in psutil.Process(process.pid).open_files())


@pytest.mark.long
@pytest.mark.timeout(600)
@pytest.mark.parametrize("seed", [1, 2])
def test_no_prompt_is_doubled_or_lost_and_no_answer_is_crossed(host, sandbox, seed):
    host.setup("--yes", "tmux")
    host.start_tmux()
    StandIn(sandbox, "--name", "asker", session="ask", status="waiting")
    spoken_to, queued_for = (StandIn(sandbox, "--name", name, session=name) for name in ("api", "docs"))
    phone, draft = granted(Phone(sandbox).start()), f"agent:{spoken_to.session_id}"
    phone.kill()

    def start_phone():
        return phone.start().process, OpenPage(phone)

    def start_link():
        link = OpenLink(started := sandbox.start(sys.executable, "-c", LINK, stdin=subprocess.PIPE))
        link.send("Watch", screen="now")
        return started, link

    console, *wired = fronts = Resident(sandbox), Wired(start_phone), Wired(start_link)
    chance, hooks, queued, spoken, caught = random.Random(seed), {}, [], [], 0
    for number in range(ROUNDS):
        for each in fronts:
            each.revive()
        front, words, command = fronts[number % 3], f"Prompt {number}.", f"touch a{number:02}"
        if replying := front in wired and chance.random() < 0.6:
            spoken_to.tell(f"/finish Turn {number} is over.")
            last_step = front.reply(f"Turn {number} is over.", words)
            wait_for(lambda words=words: drafts.read(draft) == words, "the draft")
        else:
            hooks |= {each: request(sandbox, command=each) for each in (command, f"touch b{number:02}")}
            last_step = front.deny(command)
        queued.append(chance.choice(["Again.", words]))
        prompt_queue.add(terminals()["docs:0.0"], queued[-1])
        with suppress(httpx.TransportError):
            last_step()
        time.sleep(chance.uniform(0, 0.7) if replying else chance.expovariate(100))
        caught += bool(is_typing(front.process))
        front.process.signal(9)
        time.sleep(chance.uniform(0, 0.4))
        if typist := next((each for each in fronts if each.process.alive and is_typing(each.process)), None):
            caught += typist.process.signal(9)
        for each in filter(None, (front, typist)):
            wait_for(lambda each=each: not each.process.alive, "a death")

        wait_for(lambda: not prompt_queue.read(), "the others to finish its work", 60)
        if replying and (front.said_done or words in spoken_to.prompts):
            spoken.append(words)
        elif replying:
            assert drafts.read(draft) == words
        elif front.said_done:
            assert hooks[command].wait(30) == 0
        assert (spoken_to.prompts, queued_for.prompts) == (spoken, queued)

    console.revive()
    (last := wired[1]).revive()
    for command, hook in hooks.items():
        if hook.poll() is None:
            last.deny(command)()
        assert decision(hook)["message"].endswith(f"Not {command}")
    assert caught and spoken
