"""One question to `claude -p`, with no tool, MCP server, hook, policy file or attachment."""

import os
import shutil

from miadi_tui.backends.agents.claude import claude_sessions
from miadi_tui.backends.diary import entries, settings
from miadi_tui.backends.diary.model_request import ModelRequest
from miadi_tui.backends.platform import child, files, places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.redact import redact_strictly
from miadi_tui.backends.platform.text import one_line

LONGEST_ENTRY = 100_000
# These tie a process to the session that started the writer.
_OF_THE_SESSION = (
    *("CLAUDECODE", "CLAUDE_PID", "CLAUDE_ENV_FILE", "CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_"),
    *("CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_MESSAGING_", "TMUX"),
)


def program() -> str:
    if found := shutil.which(os.path.expanduser(settings.CLAUDE())):
        return os.path.abspath(found)
    raise Problem(f"{settings.CLAUDE()} was not found", f"Install Claude Code, or set {settings.CLAUDE.how}.")


def _run(request: ModelRequest) -> child.Ran:
    system = places.state("diary", f"prompt-{entries.key(request.system)}.md")
    files.write(system, request.system, sync=False)
    files.make_folder(settings.kit_state())
    env = {name: value for name, value in os.environ.items() if not name.startswith(_OF_THE_SESSION)}
    options = ("--system-prompt-file", system, "--output-format", "text")
    return child.run(
        [program(), "-p", "--model", request.model, *claude_sessions.QUIET_FLAGS, *options],
        seconds=settings.TIMEOUT(),
        input=request.prompt.encode(),
        cwd=settings.kit_state(),
        env=env | claude_sessions.NO_ATTACHMENTS | {settings.WRITER_GUARD: "1"},
    )


def ask(request: ModelRequest) -> str:
    """The last `<diary>` block of the answer, redacted."""
    ran = _run(request)
    output = ran.output
    if ran.code:  # API errors come on stdout
        said = " ".join(one_line(redact_strictly(text), 500) for text in (output, ran.errors)).strip()
        raise Problem(f"claude exited {ran.code}: {said or 'it gave no reason'}")
    _, opened, body = output.rpartition("</diary>")[0].rpartition("<diary>")
    if not opened or not body.strip():
        raise Problem(
            f"the answer holds no <diary> block: {one_line(redact_strictly(output)) or 'it is empty'}"
        )
    if len(body) > LONGEST_ENTRY:
        raise Problem(f"the entry is {len(body):,} characters, over the limit of {LONGEST_ENTRY:,}")
    return redact_strictly(body.replace("\r\n", "\n").strip())
