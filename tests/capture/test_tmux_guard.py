"""Every command here is only text for the guard to read."""

import os
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from miadi_tui.backends.capture import tmux_guard
from tests.support.generated import SEEDED, SHELL_NOISE

FOLDER = f"/sample/run/tmux-{os.getuid()}"
SERVER = tmux_guard.NamedServer(
    f"{FOLDER}/default", 4242, "tmux: server", "tmux new-session -d", "miadi-tmux.service"
)
VARIABLES = {
    "TMUX": f"{SERVER.socket},4242,0",
    "TMUX_TMPDIR": "/sample/run",
    "USER": "sample",
    "PWD": "/sample",
}
REFUSED = rf"""
tmux kill-server
tmux kill-ser
/usr/bin/tmux -u -f /dev/null kill-serv 2>/dev/null || true
tmux ls \; kill-server
tmux 'ls;' kill-server
cd x && make; tmux kill-server
tmux -L default kill-server
tmux -uLdefault kill-server
tmux -S {FOLDER}/../tmux-{os.getuid()}/default kill-server
tmux -L scratch -S {FOLDER}/default kill-server
cd {FOLDER}; tmux -S default kill-server
tmux -S "${{TMUX%%,*}}" kill-server
tmux -S "$TMUX_TMPDIR/tmux-$UID/default" kill-server
tmux -S "$(tmux display -p '#{{socket_path}}')" kill-server
tmux -S $(echo $TMUX | cut -d, -f1) kill-server
name=default; tmux -L $name kill-server
TMUX_TMPDIR=/sample/other tmux kill-server
export TMUX_TMPDIR=$(mktemp -d); tmux new -d; tmux kill-server
TMUX= tmux kill-server
env -u TMUX tmux kill-server
unset TMUX; TMUX_TMPDIR=/sample/run/ tmux kill-server
(unset TMUX; export TMUX_TMPDIR=/sample/other; tmux new -d); tmux kill-server
TMUX= TMUX_TMPDIR=/sample/other tmux new -d; tmux kill-server
sh -c 'unset TMUX; export TMUX_TMPDIR=/sample/other'; tmux kill-server
sh -c "bash -lc 'timeout 5 tmux kill-server'"
echo 'tmux kill-server' | sh
eval tmux kill-server
trap 'tmux kill-server' EXIT
echo "$(tmux kill-server)"
T=tmux; $T kill-server
T="tmux -u"; $T kill-server
tmux run-shell 'tmux kill-server'
tmux new-window -d tmux kill-server
tmux send-keys -t work 'tmux kill-server' Enter
tmux if-shell true kill-server
tmux -L scratch new -d 'pkill tmux'
pkill tmux
pkill -9 -f tmux
pkill -KILL -u sample tmux
pkill -f new-session
pkill -i 'TMUX|screen'
pkill --signal=HUP --full 'tmux.*-d'
pkill -u "$USER"
pkill -u $(whoami)
killall tmux
sudo killall -s KILL node tmux
killall 'tmux: server'
killall -r '^tm'
kill 4242
kill -9 17 4242
kill -s TERM -- -4242
kill -9 -1
kill $(pgrep tmux)
kill -9 `pidof tmux`
kill "$(tmux display-message -p '#{{pid}}')"
kill $(echo "$TMUX" | cut -d, -f2)
pid=$(pgrep -o tmux | head -1); kill $pid
for p in $(pgrep -f tmux); do kill -9 "$p"; done
pgrep tmux | xargs -r kill
pgrep tmux | while read p; do kill $p; done
ps aux | grep '[t]mux' | grep -v grep | awk '{{print $2}}' | xargs kill -9
systemctl --user restart miadi-tmux
systemctl --user disable --now miadi-tmux.service
"""
ALLOWED = r"""
tmux -L scratch kill-server
tmux -Lscratch new -d \; kill-server
tmux -S /sample/other/socket kill-server
tmux -S "$(mktemp -d)/socket" kill-server
tmux -L "test-$$" kill-server
tmux -L "$name" kill-server
T="tmux -L scratch"; $T kill-server
TMUX_TMPDIR=/sample/other tmux -L default kill-server
TMUX= TMUX_TMPDIR=/sample/other tmux kill-server
env -u TMUX TMUX_TMPDIR=/sample/other sh -c 'tmux kill-server'
env -i TMUX_TMPDIR=/sample/other tmux kill-server
unset TMUX; export TMUX_TMPDIR=$(mktemp -d); tmux new -d; (tmux kill-server)
trap 'tmux kill-server' EXIT; unset TMUX; export TMUX_TMPDIR=/sample/other
tmux -L scratch run-shell 'tmux kill-server'
tmux kill-session -t scratch
tmux kill-se
tmux list-commands kill-server
tmux bind-key K kill-server
echo tmux kill-server
git commit -m 'Never run tmux kill-server; pkill tmux'
grep -r 'pkill tmux' .
ssh far tmux kill-server
pkill node
pkill -f 'tmux -L scratch'
pkill -f '('
pkill -USR1 tmux
pkill -u other tmux
pkill -P 17
killall tmuxinator
kill 42420
kill -1 17
kill -0 4242
kill -s SIGUSR1 $(pgrep tmux)
kill $(tmux -L scratch display -p '#{pid}')
kill $(tmux display -p '#{pane_pid}')
pgrep tmux; kill $(pgrep node)
ps aux | grep vite | awk '{print $2}' | xargs kill
ps aux | awk '/vite/ {print $2}' | xargs kill
ps -o pid= --ppid 17 | xargs kill
ps aux | grep 'vite\|webpack' | grep -v grep | awk '{print $2}' | xargs kill
systemctl --user status miadi-tmux
systemctl --user restart miadi-tmux-save.timer
"""


def offence(script):
    return tmux_guard.offence(script, SERVER, VARIABLES)


@pytest.mark.parametrize("script", REFUSED.strip().split("\n"))
def test_ending_the_agents_server_is_seen_however_it_is_written(script):
    assert offence(script)


@pytest.mark.parametrize("script", ALLOWED.strip().split("\n"))
def test_private_servers_other_processes_and_mentions_pass(script):
    assert not offence(script)


@SEEDED
@given(
    st.lists(SHELL_NOISE | st.sampled_from(["tmux ", "pkill ", "kill ", "env ", "ps |", "for ", " -S "])).map(
        "".join
    )
)
def test_any_text_is_read_to_its_end_and_is_inert_as_a_message(text):
    offence(text)
    assert not offence(f"echo {shlex.quote(text)}")
    assert offence(f"echo {shlex.quote(text)}; tmux kill-server")


def test_the_hook_knows_its_real_server_and_a_setting_turns_the_guard_off(session, sandbox, config):
    sandbox.tmux("new-session", "-d")
    inside = {"TMUX": sandbox.tmux("display-message", "-p", "#{socket_path},#{pid},0")}

    def code(command, env=inside):
        return session.tool("Bash", env=env, command=command).returncode

    refused = session.tool("Bash", env=inside, command="tmux -L default kill-server")
    assert (refused.returncode, "-L NAME" in refused.stderr) == (2, True)
    assert (code(f"kill {inside['TMUX'].split(',')[1]}"), code("pkill -f new-session")) == (2, 2)
    assert (code("tmux -L scratch kill-server"), code("tmux kill-server", {})) == (0, 0)
    config("[capture]\ntmux_guard = false\n")
    assert code("tmux kill-server") == 0
