"""The secrets that this process was started with. `echo $TOKEN` prints one with nothing around it."""

import os

from miadi_tui.backends.platform.redact.scan import Scan

_ENDINGS = ("TOKEN", "SECRET", "PASSWORD", "PASSWD", "_PASS", "_KEY")


def _distinctive(value: str) -> bool:
    """A word, a number or a path would also be found in innocent text."""
    bare = value.replace("-", "").replace("_", "")
    plain = bare.isalpha() or bare.isdigit()
    return len(value) >= (20 if plain else 8) and not value.startswith(("/", "~", "."))


_SECRETS = {
    value for name in os.environ if name.endswith(_ENDINGS) and _distinctive(value := os.environ[name])
}


def find(scan: Scan, text: str) -> None:
    for secret in _SECRETS:
        at = text.find(secret)
        while at >= 0:
            at = text.find(secret, scan.hide(at, at + len(secret)))
