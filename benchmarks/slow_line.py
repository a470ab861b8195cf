"""`slow_line.py SECONDS COMMAND…`: runs a command with its input and its output each delayed by that long."""

import os
import subprocess
import sys
import threading
import time
from queue import SimpleQueue


def carry(source: int, target: int, seconds: float) -> None:
    under_way: SimpleQueue[tuple[float, bytes]] = SimpleQueue()

    def read() -> None:
        while data := os.read(source, 65536):
            under_way.put((time.monotonic() + seconds, data))
        under_way.put((0, b""))

    threading.Thread(target=read, daemon=True).start()
    with open(target, "wb") as output:
        while (piece := under_way.get())[1]:
            time.sleep(max(0, piece[0] - time.monotonic()))
            output.write(piece[1])
            output.flush()


if __name__ == "__main__":
    far = subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    threading.Thread(target=carry, args=(0, far.stdin.fileno(), float(sys.argv[1])), daemon=True).start()
    carry(far.stdout.fileno(), 1, float(sys.argv[1]))
    os._exit(far.wait())
