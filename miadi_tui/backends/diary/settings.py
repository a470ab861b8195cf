import os
from collections.abc import Mapping
from contextlib import suppress

from miadi_tui.backends.platform import places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.settings import Section, Setting, fail

DIARY = Section("diary")
FOLDER = DIARY.path("dir", "AVA_DIARY_DIR").means(
    "Where entries go",
    "`diaries` under `sacredava_dir` if it exists, else `$XDG_STATE_HOME/ava-companion/diaries`",
)
SACREDAVA = DIARY.path("sacredava_dir", "AVA_SACREDAVA_DIR").means("Ava's own repository", "`/src/sacredava`")
GIT = DIARY.choice("git", "AVA_DIARY_GIT", ("commit", "push", "off")).means(
    "What follows an entry in a repository: `commit`, `push` or `off`"
)
MODEL = DIARY.text("model", "AVA_DIARY_MODEL", "opus").means("The model that writes entries")
CLAUDE = DIARY.text("claude_bin", "AVA_DIARY_CLAUDE_BIN", "claude").means("The program that writes them")
TIMEOUT = DIARY.number("timeout", "AVA_DIARY_TIMEOUT", 900, least=0.1, most=86_400).means(
    "Seconds to wait for the model"
)
PERSON = DIARY.text("person", "AVA_PERSON").means("What Ava calls you", "`[console] person`")
CARD = DIARY.path("card", "AVA_COMPANION_CARD").means("A file that replaces her card", "ours")
PROMPT = DIARY.path("prompt", "AVA_DIARY_PROMPT").means("A file that replaces the diary prompt", "ours")

WRITER_GUARD = "AVA_DIARY_WRITER"
_DEFAULT_SACREDAVA = "/src/sacredava"


def kit_state(*parts: str) -> str:
    return places.xdg_state("ava-companion", *parts)


def kept_out() -> bool:
    return os.environ.get("AVA_COMPANION") == "0"


def of_this_session() -> dict[str, str]:
    """The variables that say where an entry goes, for a retry from another environment to honour."""
    found = {}
    for setting in (FOLDER, SACREDAVA, GIT):
        if os.environ.get(setting.env):
            with suppress(Problem):  # the writer reports it
                found[setting.env] = setting(fail)
    return found


def chosen(setting: Setting[str], remembered: Mapping[str, str]) -> str:
    return setting() if os.environ.get(setting.env) else remembered.get(setting.env) or setting()


def folder(remembered: Mapping[str, str] = {}) -> str:
    if named := chosen(FOLDER, remembered):
        return named
    hers = os.path.join(chosen(SACREDAVA, remembered) or _DEFAULT_SACREDAVA, "diaries")
    return hers if os.path.isdir(hers) else kit_state("diaries")
