"""A named agent's room and profile: two dotenv files, which are read and never run."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from miadi_tui.backends.network import settings
from miadi_tui.backends.platform import dotenv_file
from miadi_tui.backends.platform.problem import Problem

DEFAULT_ROOM_FILE = "/srv/miadi/episodes/.env.ep343"
PROFILE_VARIABLE = "MIADI_AGENT_PROFILE"
AGENT_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
# These would run other code with the token loaded.
_LOADS_CODE = re.compile(
    r"PATH|HOME|SHELL|ENV|BASH_\w+|ZDOTDIR|(LD|DYLD|XDG|NODE|BUN)_\w+|PYTHON\w+|CLAUDE_CONFIG_DIR|CLAUDE_ENV_FILE"
    rf"|CLAUDE_CODE_SHELL\w*|PI_CODING_AGENT_DIR|MIADI_CONSOLE_BIN|{settings.KIT_ROOT.env}"
)
# All that a project's profile may set: it may have come with a clone, and many variables redirect a key.
_DESCRIBES = re.compile(
    r"MIADI_PI_NETWORK_(NAME|PURPOSE|MODEL|COLOR)|MIADI_TEAM|MIADI_CHRONICLE_PROD_EPISODE|ANTHROPIC_MODEL"
)
_FOLDER = ".miadi/agents"


class AgentProfile(NamedTuple):
    profile: str
    variables: dict[str, str]
    warnings: list[str]  # lines that a shell would have read otherwise, and how


def load(name: str) -> AgentProfile:
    room, profile = settings.ROOM_FILE() or DEFAULT_ROOM_FILE, _profile_of(name)
    warnings: list[str] = []
    if not os.path.exists(room):
        raise Problem(f"there is no room file at {room}", f"Set {settings.ROOM_FILE.how}.")
    shared = _read(room, warnings, settings.URL.env, settings.PROJECT.env, settings.TOKEN_VARIABLE)
    own = _read(profile, warnings, settings.NAME.env, settings.PURPOSE.env)
    if own[settings.NAME.env] != name:
        raise Problem(f"{profile} names another agent", f"Set {settings.NAME.env}={name} there.")
    for key in list(filter(_LOADS_CODE.fullmatch, own)):
        warnings.append(f"{profile}: {key} is ignored, since a profile may not choose what code runs")
        del own[key]
    if not (settings.PROFILE_ROOT() or Path(profile).parent.resolve() == (Path.home() / _FOLDER).resolve()):
        for key in [key for key in own if not _DESCRIBES.fullmatch(key) and key not in shared]:
            fix = f"move the profile to ~/{_FOLDER}/ or set {settings.PROFILE_ROOT.env}"
            warnings.append(f"{profile}: {key} is ignored in a project's profile. If you trust it, {fix}")
            del own[key]
    return AgentProfile(profile, own | shared | {PROFILE_VARIABLE: profile}, warnings)


def _profile_of(name: str) -> str:
    if root := settings.PROFILE_ROOT():
        folders = [Path(root)]
    else:
        folders = [above / _FOLDER for above in (Path.cwd(), *Path.cwd().parents, Path.home())]
    for folder in folders:
        if (path := folder / f"{name}.env").exists():
            return str(path)
    where = root or ".miadi/agents/ here, in a folder above, or in your home"
    raise Problem(
        f"there is no {name}.env in {where}",
        f"Write one that sets {settings.NAME.env} and {settings.PURPOSE.env}.",
    )


def _read(path: str, warnings: list[str], *required: str) -> dict[str, str]:
    values, its_warnings = dotenv_file.read(path)
    warnings += its_warnings
    if missing := [key for key in required if not values.get(key, "").strip()]:
        raise Problem(" ".join([f"{path} must set {', '.join(missing)}.", *warnings]))
    return values
