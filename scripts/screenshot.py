"""`python -m scripts.screenshot`: the README's picture, taken from the demo in a real tmux pane."""

from miadi_tui.demo.sandbox import Sandbox
from miadi_tui.demo.terminal import SandboxTerminal
from scripts.picture import save

with Sandbox() as sandbox:
    terminal = SandboxTerminal(
        sandbox, "miadi-console", "demo", size=(124, 19), env={"COLORTERM": "truecolor"}
    )
    terminal.wait_for("Just back", "Room 3", "A allow", seconds=60)
    save(terminal.screen(colours=True), "docs/now.png")
    terminal.press("q")
    terminal.wait_for("A allow", gone=True)
