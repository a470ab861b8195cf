"""Keeps secrets out of the screens that we have tmux-resurrect save."""

import io
import tarfile

from miadi_tui.backends.agents.typed_text import STYLE
from miadi_tui.backends.platform import files
from miadi_tui.backends.platform.redact import redact
from miadi_tui.backends.platform.text import decode

ARCHIVE = "pane_contents.tar.gz"
OURS = "@miadi-screens"  # set if our tmux file turned the saving on, and not the user's


def _redacted(screen: bytes) -> bytes:
    """A colour can cut a secret in two, so a screen that holds one loses its colours."""
    plain = STYLE.sub("", decode(screen))
    return screen if (clean := redact(plain)) == plain else clean.encode()


def redact_archive(path: str) -> None:
    """One that cannot be read is removed: it would bring no screen back, and may still hold a secret."""
    content = io.BytesIO()
    try:
        with tarfile.open(path, "r:gz") as saved, tarfile.open(fileobj=content, mode="w:gz") as clean:
            for member in saved:
                screen = saved.extractfile(member) if member.isfile() else None
                data = _redacted(screen.read()) if screen else b""
                member.size = len(data)
                clean.addfile(member, io.BytesIO(data))
    except (FileNotFoundError, tarfile.TarError, EOFError):
        files.remove(path)
    else:
        files.write(path, content.getvalue())
