"""A host for setup and doctor: stand-ins for `claude plugin`, systemctl and loginctl, and the kit."""

import json
import os
import sys
from pathlib import Path

from miadi_tui.demo.sandbox import wait_for
from miadi_tui.demo.terminal import SandboxTerminal

KIT_HOOK = {"type": "command", "command": "/opt/binscripts/hooks/claude_hooks/stop_hook.sh"}
OWN_HOOK = {"type": "command", "command": "notify-send 'terminé'"}
SETTINGS = {
    "model": "opus",
    "hooks": {
        "Stop": [{"matcher": "", "hooks": [KIT_HOOK, OWN_HOOK]}],
        "SessionEnd": [{"matcher": "", "hooks": [KIT_HOOK]}],
        "Notification": [{"matcher": "", "hooks": [OWN_HOOK]}],
    },
    "cleanupPeriodDays": 90,
}
_SYSTEMCTL = """
units=$MIADI_CONSOLE_SANDBOX/enabled
echo "$*" >>"$MIADI_CONSOLE_SANDBOX/systemctl.log"
for unit; do :; done
case $2 in
is-enabled) [ -e "$units/$unit" ] && echo enabled ;;
enable) [ -e "$XDG_CONFIG_HOME/systemd/user/$unit" ] && touch "$units/$unit" ;;
disable) rm -f "$units/$unit" ;;
show) cat "$units/$unit" ;;
is-system-running) cat "$MIADI_CONSOLE_SANDBOX/system-state" ;;
esac
"""


# Its restore makes `lab`, then runs the hook as tmux-resurrect does.
_RESURRECT = {
    "resurrect.tmux": "for verb in save restore; do\n"
    'tmux set -g @resurrect-$verb-script-path "${0%/*}/scripts/$verb.sh"; done',
    "scripts/save.sh": 'echo "$1" >>"$HOME/saves"',
    "scripts/restore.sh": 'echo "$(tmux show -gqv @resurrect-never-overwrite)" >>"$HOME/restores"\n'
    "tmux new-session -d -s lab; tmux new-window -d -t lab: -n miadi-console\n"
    'eval "$(tmux show -gqv @resurrect-hook-post-restore-all) "',
}


def _write_resurrect(folder):
    (folder / "scripts").mkdir(parents=True)
    for name, script in _RESURRECT.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)


def stand_in_claude(sandbox):
    script = Path(__file__).with_name("claude_plugin.py")
    sandbox.program("claude", f"exec '{sys.executable}' -S '{script}' \"$@\"")


def stand_ins(sandbox):
    (sandbox.root / "enabled").mkdir()
    stand_in_claude(sandbox)
    sandbox.program("systemctl", _SYSTEMCTL)
    sandbox.program("loginctl", "echo Linger=no")
    _write_resurrect(origin := sandbox.root / "tmux-resurrect")
    sandbox.run("sh", "-c", "git init -q && git add . && git commit -qm 'A stand-in'", cwd=origin)
    sandbox.env["MIADI_RESURRECT_SOURCE"] = str(origin)


class Host:
    def __init__(self, sandbox):
        self.sandbox, self.home = sandbox, sandbox.home
        self.settings_file = Path(sandbox.env["CLAUDE_CONFIG_DIR"], "settings.json")
        self.enabled_units = sandbox.root / "enabled"
        stand_ins(sandbox)

    def write(self, relative, content):
        path = self.home / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def setup(self, *arguments, **options):
        return self.sandbox.run("miadi-console", "setup", *arguments, **options)

    def doctor(self, **options):
        """Its findings, after checking what holds for all of them."""
        done = self.sandbox.run("miadi-console", "doctor", "--json", check=False, **options)
        assert not done.stderr
        findings = json.loads(done.stdout)
        assert done.returncode == any(each["state"] == "broken" for each in findings)
        assert all(each["fix"] for each in findings if each["state"] in ("broken", "warning"))
        return findings

    def settings(self):
        return json.loads(self.settings_file.read_text("utf-8-sig"))

    def plugins_on(self):
        return sorted(name for name, on in self.settings().get("enabledPlugins", {}).items() if on)

    def tree(self):
        """Everything in the home, less caches and what Claude Code keeps for itself."""
        found = {}
        for path in self.home.rglob("*"):
            name = str(path.relative_to(self.home))
            if name.startswith((".cache", ".claude")) and path != self.settings_file:
                continue
            if path.is_symlink():
                found[name] = os.readlink(path)
            else:
                found[name] = (path.stat().st_mode, path.is_file() and path.read_bytes())
        return found

    def install_kit(self, *names):
        """A marketplace laid out like the kit's, with these plugins enabled."""
        listed = [{"name": name, "source": f"./claude/{name}"} for name in names]
        market = {"name": "miadi-orchestration-kit", "owner": {"name": "sample"}, "plugins": listed}
        self.write("kit/.claude-plugin/marketplace.json", json.dumps(market))
        for name in names:
            self.write(f"kit/claude/{name}/.claude-plugin/plugin.json", json.dumps({"name": name}))
            for text in (f"skills/{name}/SKILL.md", "diary/system.md", "commands/close-screenwalk.md"):
                self.write(f"kit/claude/{name}/{text}", "The kit's own words.\n")
        self.sandbox.run("claude", "plugin", "marketplace", "add", self.home / "kit")
        for name in names:
            self.sandbox.run("claude", "plugin", "install", f"{name}@miadi-orchestration-kit")

    def install_resurrect(self):
        """The user's own copy, with a save."""
        _write_resurrect(self.home / ".tmux/plugins/tmux-resurrect")
        self.write(".tmux/resurrect/last", "pane\tlab\n")

    def start_tmux(self, session="work"):
        """The private server, reading the home's own configuration."""
        self.write(
            ".profile", f"PATH='{self.sandbox.env['PATH']}'\n"
        )  # a login shell would lose the stand-ins
        configs = ("-f", self.sandbox.tmux_conf, "-f", self.home / ".tmux.conf")
        self.sandbox.run("tmux", "-u", *configs, "new-session", "-d", "-s", session)

    def attach(self, session="work"):
        """A client, in a pane of the same server."""
        client = SandboxTerminal(
            self.sandbox, "env", "-u", "TMUX", "tmux", "-u", "attach", "-t", session, session="outer"
        )
        wait_for(lambda: self.sandbox.tmux("list-clients"), "the client")
        return client

    def windows(self):
        return self.sandbox.tmux("list-windows", "-a", "-F", "#{session_name}:#{window_name}").split("\n")


def finding(findings, check):
    """The gravest of that check."""
    order = ("broken", "warning", "ok", "unused")
    return min(
        (each for each in findings if each["check"] == check), key=lambda each: order.index(each["state"])
    )
