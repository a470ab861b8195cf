"""A second world behind a real sshd on loopback, with its own keys, accounts and process tree."""

import shlex
import shutil
import socket
from contextlib import suppress

from miadi_tui.demo.sandbox import Sandbox, wait_for

# As an account that only this sshd knows, whose home is the sandbox's. Nothing is above it in its tree.
_START = """mount --bind passwd /etc/passwd && mount --bind group /etc/group &&
unshare --map-user=1000 --map-group=1000 /usr/sbin/sshd -D -e -f "$PWD/sshd_config" 2> sshd.log; true"""


class SshHost(Sandbox):
    """`near` reaches it as `ssh gaia`, and finds nobody at `ssh dead`. It runs its own commands by ssh."""

    def __init__(self, near):
        super().__init__()
        self.near, port, root = near, self.port(), self.root
        for key in ("host", "user"):
            near.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", root / key)
        (root / "passwd").write_text(f"sample:x:1000:1000::{self.home}:/bin/bash\n")
        (root / "group").write_text("sample:x:1000:\n")
        (root / "banner").write_text("Authorised use only\n")
        (self.home / ".bashrc").write_text("printf 'Good morning'\n")
        variables = " ".join(f'"{name}={value}"' for name, value in self.env.items() if name != "TERM")
        (root / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{port}\nHostKey {root}/host\nAuthorizedKeysFile {root}/user.pub\n"
            f"Banner {root}/banner\nPidFile none\nStrictModes no\nUsePAM no\nPrintLastLog no\n"
            f"AuthenticationMethods publickey\nSetEnv {variables}\n"
        )
        (root / "known_hosts").write_text(f"gaia {(root / 'host.pub').read_text()}")
        (root / "ssh_config").write_text(
            f"Host dead\nPort {self.port()}\nHost locked\nIdentityFile {root}/locked\n"
            f"Host !locked *\nIdentityFile {root}/user\n"
            f"Host *\nHostName 127.0.0.1\nPort {port}\nUser sample\nHostKeyAlias gaia\nIdentitiesOnly yes\n"
            f"IdentityAgent none\nUserKnownHostsFile {root}/known_hosts\nGlobalKnownHostsFile /dev/null\n"
        )
        shutil.copy(root / "user", root / "locked")
        near.run("ssh-keygen", "-q", "-p", "-P", "", "-N", "a passphrase", "-f", root / "locked")
        near.program("ssh", f'exec /usr/bin/ssh -F {root}/ssh_config "$@"')
        apart = ("unshare", "--map-root-user", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child")
        self.sshd = super().start(*apart, "sh", "-c", _START, cwd=root)

        def listening():
            assert self.sshd.poll() is None, self.sshd.stderr.read()
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                return True

        wait_for(listening, "sshd")

    def _there(self, argv, env=None, cwd=None):
        variables = [f"{name}={value}" for name, value in (env or {}).items()]
        command = shlex.join(["env", "-C", str(cwd or self.home), *variables, *map(str, argv)])
        return self.near.bin / "ssh", "-q", "gaia", f"echo; exec {command}"

    def run(self, *argv, env=None, cwd=None, **options):
        done = self.near.run(*self._there(argv, env, cwd), **options)
        done.stdout = done.stdout.partition("\n")[2]
        return done

    def start(self, *argv, env=None, cwd=None, **streams):
        return self.near.start(*self._there(argv, env, cwd), **streams)
