"""Which hub and room to use, and who we are there."""

import os

from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.settings import Section

PREFIX = "MIADI_PI_NETWORK_"
TOKEN_VARIABLE = PREFIX + "TOKEN"
SESSION_VARIABLE = PREFIX + "SESSION"
HOPS_VARIABLE = PREFIX + "HOPS"
EXIT_TOKEN = 2
USUAL_FOLDER = "~/.miadi/pi-network/claude"

NETWORK = Section("network")
URL = NETWORK.text("url", PREFIX + "URL", "http://127.0.0.1:8787").means("The hub")
PROJECT = NETWORK.text("project", PREFIX + "PROJECT", "miadi").means("The room")
PERSON = NETWORK.text("person", PREFIX + "PERSON").means("Your name in the room", "`[console] person`")
NAME = NETWORK.text("name", PREFIX + "NAME", "claude").means("The identity of `mpn` without `--name`")
PURPOSE = NETWORK.text("purpose", PREFIX + "PURPOSE").means("Shown on its card", "`Claude Code session`")
MODEL = NETWORK.text("model", PREFIX + "MODEL").means("Shown on its card", "`claude-code`")
SHARE_CWD = NETWORK.switch("share_cwd", PREFIX + "SHARE_CWD", False).means(
    "Show the folder that it joined from"
)
STATE_DIR = NETWORK.path("state_dir", PREFIX + "STATE_DIR").means(
    "Identity files", "`~/.miadi/pi-network/claude`"
)
RESPONDER = NETWORK.text("responder", PREFIX + "RESPONDER").means(
    "The command of `mpn serve`", "`claude -p` with no tools"
)
KEEPALIVE = NETWORK.switch("keepalive", PREFIX + "KEEPALIVE", True).means(
    "Whether `mpn join` detaches a keepalive"
)
KEEPALIVE_MAX_MIN = NETWORK.number("keepalive_max_min", PREFIX + "KEEPALIVE_MAX_MIN", 0).means(
    "Minutes after which the keepalive ends, even with a process to watch. 0 sets no limit"
)
ROOM_FILE = NETWORK.path("room_file", PREFIX + "ENV").means(
    "The room of `miadi-agent`", "`/srv/miadi/episodes/.env.ep343`"
)
KIT_ROOT = NETWORK.path("kit_root", PREFIX + "KIT_ROOT").means("A checkout of the kit, for `miadi-agent pi`")
PROFILE_ROOT = NETWORK.path("profile_root", "MIADI_AGENT_PROFILE_ROOT").means(
    "The profiles of `miadi-agent`", "the nearest `.miadi/agents`"
)


def token() -> str:
    """From the environment only; empty when there is none."""
    return os.environ.get(TOKEN_VARIABLE, "").strip()


def require_token() -> str:
    if not token():
        raise Problem(f"{TOKEN_VARIABLE} is not set", "Export the room's token.", exit_code=EXIT_TOKEN)
    return token()


def identity_folder() -> str:
    return STATE_DIR() or os.path.expanduser(USUAL_FOLDER)
