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
URL = NETWORK.text("url", PREFIX + "URL", "http://127.0.0.1:8787")
PROJECT = NETWORK.text("project", PREFIX + "PROJECT", "miadi")
PERSON = NETWORK.text("person", PREFIX + "PERSON")
NAME = NETWORK.text("name", PREFIX + "NAME", "claude")
PURPOSE = NETWORK.text("purpose", PREFIX + "PURPOSE")
MODEL = NETWORK.text("model", PREFIX + "MODEL")
SHARE_CWD = NETWORK.switch("share_cwd", PREFIX + "SHARE_CWD", False)
STATE_DIR = NETWORK.path("state_dir", PREFIX + "STATE_DIR")
RESPONDER = NETWORK.text("responder", PREFIX + "RESPONDER")
KEEPALIVE = NETWORK.switch("keepalive", PREFIX + "KEEPALIVE", True)
KEEPALIVE_MAX_MIN = NETWORK.number("keepalive_max_min", PREFIX + "KEEPALIVE_MAX_MIN", 0)
ROOM_FILE = NETWORK.path("room_file", PREFIX + "ENV")
KIT_ROOT = NETWORK.path("kit_root", PREFIX + "KIT_ROOT")
PROFILE_ROOT = NETWORK.path("profile_root", "MIADI_AGENT_PROFILE_ROOT")


def token() -> str:
    """From the environment only; empty when there is none."""
    return os.environ.get(TOKEN_VARIABLE, "").strip()


def require_token() -> str:
    if not token():
        raise Problem(f"{TOKEN_VARIABLE} is not set", "Export the room's token.", exit_code=EXIT_TOKEN)
    return token()


def identity_folder() -> str:
    return STATE_DIR() or os.path.expanduser(USUAL_FOLDER)
