"""Run by the release's own Python, in a sandbox: builds its sample world there, and prints the variables."""

import json
import os
import signal
from contextlib import ExitStack
from pathlib import Path

from miadi_tui.demo import sandbox, world

root = Path(os.environ[sandbox.MARK])
box = object.__new__(sandbox.Sandbox)
vars(box).update(root=root, home=root / "home", bin=root / "bin", tmux_conf=root / "tmux.conf")
vars(box).update(env=dict(os.environ), cleanup=ExitStack(), _started=[])
world.build(box)
print(json.dumps(box.env), flush=True)
signal.pause()  # the world's programs write to pipes that are held here
