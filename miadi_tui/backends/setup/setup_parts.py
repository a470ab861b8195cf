"""Plans the parts of setup, carries them out, and takes them back."""

from collections.abc import Callable, Sequence

from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.setup import agents_part, boot_part, plugins_part, settings_part, tmux_part
from miadi_tui.backends.setup.change import Change, Part, Unsupported, Wishes
from miadi_tui.backends.setup.change_log import ChangeLog
from miadi_tui.backends.setup.settings_part import Written

_PLANNERS = {
    "settings": settings_part.plan,
    "plugins": plugins_part.plan,
    "agents": agents_part.plan,
    "tmux": tmux_part.plan,
    "boot": boot_part.plan,
}

Tell = Callable[[str], None]


def plan(names: Sequence[str], wishes: Wishes) -> list[Part]:
    """Changes nothing. With no names, a part that the host cannot have is skipped; a named one fails."""
    log = ChangeLog()
    parts: list[Part] = []
    for name, planner in _PLANNERS.items():
        if name in names or not names:
            try:
                planner(part := Part(name), wishes, log)
            except (Problem, OSError) as error:
                excused = isinstance(error, Unsupported) and not names
                part = Part(name, skipped=str(error)) if excused else Part(name, failure=explain(error))
            settled = [each for before in parts for each in before.changes if isinstance(each, Written)]
            part.changes = [each for each in part.changes if each not in settled]
            parts.append(part)
    return parts


def lacking(name: str) -> Unsupported | None:
    """Why this host cannot have that part."""
    try:
        _PLANNERS[name](Part(name), Wishes(), ChangeLog())
    except (Problem, OSError) as error:
        return error if isinstance(error, Unsupported) else None
    return None


def plan_undo(names: Sequence[str]) -> list[Part]:
    """The latest change first."""
    entries = ChangeLog().entries[::-1]
    parts = [
        Part(name, [change for part, change in entries if part == name])
        for name in reversed(_PLANNERS)
        if name in names or not names
    ]
    return [part for part in parts if part.changes]


def _carry_out(parts: Sequence[Part], log: ChangeLog, step: Callable[[str, Change], None]) -> list[str]:
    """A step that fails ends its own part, and the others go on. Returns the failures."""
    failures = []
    with log.held():
        for part in parts:
            try:
                for change in part.changes:
                    step(part.name, change)
            except (Problem, OSError) as error:
                failures.append(f"{part.name}: {explain(error)}")
    return failures


def apply(parts: Sequence[Part]) -> list[str]:
    return _carry_out(parts, log := ChangeLog(), log.apply)


def undo(parts: Sequence[Part], tell: Tell) -> list[str]:
    log = ChangeLog()

    def revert(part: str, change: Change) -> None:
        if remark := log.revert(part, change):
            tell(remark)

    return _carry_out(parts, log, revert)
