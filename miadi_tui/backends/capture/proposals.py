"""What the agent proposes to write. The latest has the plain name, and earlier ones are kept beside it."""

from __future__ import annotations

import os

from miadi_tui.backends.platform.fields import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from miadi_tui.backends.capture.session_folder import SessionFolder

_LONGEST_NAME = 200  # bytes, which leaves room for a suffix
_SECRET_NAMES = (".netrc", ".pgpass", ".npmrc", ".pypirc", ".git-credentials", "credentials")
_SAMPLES = (".example", ".sample", ".template")


def _holds_secrets(name: str) -> bool:
    """In such a file any value may be a secret, whatever it is called."""
    dotenv = name.startswith(".env") or name.endswith(".env")
    return (dotenv and not name.endswith(_SAMPLES)) or name in _SECRET_NAMES


def _keep(folder: SessionFolder, path: str, suffix: str, content: str) -> None:
    name = (
        os.path.basename(path)
        .replace("\0", "")
        .encode(errors="replace")[-_LONGEST_NAME:]
        .decode(errors="ignore")
    )
    if name in ("", ".", "..") or _holds_secrets(name):
        return
    latest = folder.file("proposed", name + suffix)
    with folder.lock(".proposed.lock", folder.patience):
        if os.path.lexists(latest):
            stem, extension = (latest.removesuffix(suffix), suffix) if suffix else os.path.splitext(latest)
            number = 1
            while os.path.lexists(earlier := f"{stem}~{number}{extension}"):
                number += 1
            os.link(latest, earlier, follow_symlinks=False)
        folder.write(latest, content)


def written(folder: SessionFolder, payload: dict[str, Any]) -> None:
    if content := text(payload.get("tool_input"), "content").rstrip("\n"):
        _keep(folder, text(payload["tool_input"], "file_path"), "", content)


def edited(folder: SessionFolder, payload: dict[str, Any]) -> None:
    edit = payload.get("tool_input")
    if new := text(edit, "new_string"):
        path, old, fence = text(edit, "file_path"), text(edit, "old_string"), "```"
        while fence in old or fence in new:
            fence *= 2
        blocks = f"## Old\n\n{fence}\n{old}\n{fence}\n\n## New\n\n{fence}\n{new}\n{fence}\n"
        _keep(folder, path, ".proposed.md", f"# Proposed edit: {path}\n\n{blocks}")
