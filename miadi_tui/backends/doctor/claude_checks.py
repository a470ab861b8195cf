"""Claude Code: our plugins, their hooks, and the sessions that have yet to load them."""

import os
import shlex
import time
from collections.abc import Iterator

from miadi_tui.backends.agents import capture_paths, teams
from miadi_tui.backends.agents.claude import capture_health, claude_plugins, claude_sessions, claude_settings
from miadi_tui.backends.doctor.finding import Finding, from_error
from miadi_tui.backends.platform import clock, hook_failures, places
from miadi_tui.backends.platform.text import count, one_line
from miadi_tui.backends.setup import kit_plugins, plugins_part, programs

_SETUP = "Run `miadi-console setup plugins`."
_SWITCH = "Run `miadi-console setup plugins --switch`."
_FRESH_SECONDS = 86_400


def installed() -> Iterator[Finding]:
    enabled = claude_plugins.enabled()
    on = [name for name in plugins_part.NAMES if enabled.get(plugins_part.ours(name))]
    for name in on:
        if not claude_plugins.active(plugins_part.ours(name)):
            yield Finding(
                "plugins", "broken", f"{plugins_part.ours(name)} is enabled but not installed", _SETUP
            )
        elif (
            rivals := kit_plugins.rivals(name)
        ) and name != capture_health.PLUGIN:  # `capture` reports that one
            yield Finding("plugins", "broken", f"{rivals[0]} is enabled beside ours, so both act", _SWITCH)
    if off := [name for name in plugins_part.NAMES if name not in on]:
        kits = [rival for name in off for rival in kit_plugins.rivals(name)]
        evidence = f"not enabled: {', '.join(off)}" + (f". In use instead: {', '.join(kits)}" if kits else "")
        yield Finding("plugins", "unused", evidence, _SWITCH if kits else _SETUP)
    if working := [name for name in on if claude_plugins.active(plugins_part.ours(name))]:
        yield _launch(working)


def _launch(names: list[str]) -> Finding:
    """Runs the launcher as a hook would."""
    folder = claude_plugins.marketplace_folder(places.APP)
    launcher = os.path.join(folder, "plugins", names[0], "launch")
    if not os.path.isfile(launcher):
        return Finding("plugins", "broken", f"Claude Code looks for them in {folder}, in vain", _SETUP)
    done = programs.attempt(launcher, places.APP, "--version", env=claude_settings.hook_environment())
    if done.code:
        return Finding("plugins", "broken", f"their hooks cannot run: {one_line(done.errors)}", _SETUP)
    if os.path.realpath(folder) != os.path.realpath(places.marketplace()):
        return Finding("plugins", "warning", f"they come from another install, {folder}", _SETUP)
    return Finding("plugins", "ok", ", ".join(names))


def projects() -> Iterator[Finding]:
    """The settings of each folder that a session runs in, which setup leaves alone."""
    if not claude_plugins.enabled().get(capture_health.OURS):
        return
    folders = sorted({session.cwd for session in claude_sessions.sessions() if session.cwd})
    for path in (path for folder in folders for path in claude_settings.of_project(folder)):
        content, shown = claude_settings.read(path), places.shorten(path)
        enabled = claude_plugins.enabled(path)
        twins = [name for name, on in enabled.items() if on and name.startswith(f"{capture_health.PLUGIN}@")]
        if set(twins) - {capture_health.OURS} or capture_health.without_kit_hooks(content) != content:
            fix = f"Remove that plugin, or the hooks that run claude_hooks/, from {shown}."
            yield Finding("double capture", "broken", f"{shown} also runs the kit's capture", fix)
        if claude_settings.hooks_disabled(path) or enabled.get(capture_health.OURS) is False:
            fix = f"Remove `disableAllHooks`, or enable {capture_health.OURS}, in {shown}."
            yield Finding(
                "plugins", "warning", f"{shown} turns capture off: no restore knows that session", fix
            )


def capture() -> Iterator[Finding]:
    ours = claude_plugins.enabled().get(capture_health.OURS)
    others = [name for _, name in capture_health.kit_plugins()]
    if wired := capture_health.kit_hooks():
        others.append(f"{count(len(wired), 'hook')} in {places.shorten(wired[0].file)}")
    capturers = [capture_health.OURS, *others] if ours else others
    if capturers[1:]:
        evidence = f"every event is captured more than once: by {' and by '.join(capturers)}"
        yield Finding(
            "double capture", "broken", evidence, _SWITCH if capture_health.kit_plugins() else _SETUP
        )
    elif capturers:
        yield Finding("double capture", "ok", f"none: only {capturers[0]}")
    for problem in teams.load().problems:
        yield from_error("teams", problem, "Correct the teams file.")
    if not capturers:
        return
    root = existing = claude_settings.capture_root()
    while not os.path.exists(existing):
        existing = os.path.dirname(existing)
    export = f"Export {capture_paths.ROOT_VARIABLES[0]}={shlex.quote(root)} in your shell's startup file."
    if not (os.path.isdir(existing) and os.access(existing, os.W_OK)):
        fix = f"Make {existing} a folder you can write to, or export {capture_paths.ROOT_VARIABLES[0]}."
        yield Finding("capture root", "broken", f"the hooks cannot write in {root}", fix)
    elif os.path.realpath(root) != os.path.realpath(capture_paths.root()):
        evidence = (
            f"Claude Code's settings send the hooks to {root}, and the console reads {capture_paths.root()}"
        )
        yield Finding("capture root", "broken", evidence, export)
    else:
        yield Finding("capture root", "ok", places.shorten(root))


def failed_hooks() -> Iterator[Finding]:
    if not (failed := hook_failures.recent()):
        yield Finding("hook failures", "ok", "none")
        return
    when, where, cause = failed[-1]
    yield Finding(
        "hook failures",
        "broken" if time.time() - when < _FRESH_SECONDS else "warning",
        f"{count(len(failed), 'failure')}. The latest, {clock.age(when)} ago in {where}: {cause}",
        f"Correct the cause, then run `rm {shlex.quote(hook_failures.log_path())}`.",
    )


def restarts() -> Iterator[Finding]:
    if not (moment := plugins_part.installed_at()):
        return
    if sessions := plugins_part.sessions_from_before(moment):
        evidence = f"{count(len(sessions), 'session')} started before the plugins were installed or upgraded"
        yield Finding("restarts", "warning", evidence, "\n".join(["Exit each, and resume it:", *sessions]))
    else:
        yield Finding("restarts", "ok", "every running session has the plugins")
