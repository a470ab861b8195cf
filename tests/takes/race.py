"""Rounds of three listeners racing for one take, some killed before, during or after writing the wake.

Each is the real command, forked from this process to spare it the interpreter's start.
"""

import json
import os
import random
import signal
import sys
from pathlib import Path

from miadi_tui.backends.takes import listening, wake_text  # noqa: F401 - loaded once, for every fork
from miadi_tui.cli import mia_listen, output
from miadi_tui.demo.chronicle import write_take


def listen(episode, log, fatal_share, starting_gun):
    def die_writing(text):
        os.write(1, text[: int(len(text) * fatal_share)].encode())
        os.kill(os.getpid(), signal.SIGKILL)

    if fatal_share is not None:
        output.say = die_writing
    os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 1)
    output.warn = lambda _: None
    sys.argv = ["mia-listen", "await", "--episode", str(episode), "--timeout", "0.001"]
    os.read(starting_gun, 1)
    try:
        mia_listen.main()
    except SystemExit as exit:
        os._exit(exit.code)


def heat(episode, chance):
    """The exit code and output of each of three listeners."""
    (gun, trigger), logs = os.pipe(), {}
    for number in range(3):
        log, fatal_share = Path.home() / f"wake{number}", chance.choice([None, None, None, 0, 0.5, 1])
        if not (pid := os.fork()):
            listen(episode, log, fatal_share, gun)
        logs[pid] = log
    os.write(trigger, b"go!")
    os.close(gun), os.close(trigger)
    return [(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), log.read_text()) for pid, log in logs.items()]


def main(rounds):
    chance, results = random.Random(349), []
    for number in range(rounds):
        episode = Path.home() / f"episode-{number // 20}"
        write_take(episode, f"take{number:03}", "Words.")
        (episode / "episode.yaml").touch()
        for _ in range(20):
            results += (latest := heat(episode, chance))
            assert {code for code, _ in latest} <= {0, 4, -signal.SIGKILL}, latest
            if all(code != -signal.SIGKILL for code, _ in latest) or any(code == 0 for code, _ in latest):
                break
    wakes = [text for code, text in results if code == 0]
    seats = [sum(f"Take: take{number:03}\n" in text for text in wakes) for number in range(rounds)]
    print(json.dumps({"seats": seats, "killed": sum(code < 0 for code, _ in results)}))


main(int(sys.argv[1]))
