"""`make pictures`: follow the guide through the demo, and keep its pictures and the README's recording."""

import subprocess
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from miadi_tui.backends.platform import processes
from miadi_tui.demo import permission, whole_world
from miadi_tui.demo.sandbox import Sandbox, wait_for
from miadi_tui.demo.terminal import SandboxTerminal
from scripts.picture import save
from tests.support.browser import FLAGS, scan, tap
from tests.support.phone import Phone
from tests.support.tools import program

FOLDER = Path(__file__).parent.parent / "docs/pictures"
COLUMNS, LINES = 124, 25
PAUSE = 0.8  # longer than the console holds back a key that comes too soon
FEW_COLOURS = "split[a][b];[a]palettegen=max_colors=128[p];[b][p]paletteuse=dither=none"


def convert(*inputs, to, filters=""):
    command = ["ffmpeg", "-v", "error", "-y", *inputs, "-filter_complex", filters + FEW_COLOURS]
    subprocess.run([*command, "-fps_mode", "vfr", FOLDER / to], check=True)


class Tour:
    def __init__(self, sandbox):
        size, env = (COLUMNS, LINES), {"COLORTERM": "truecolor"}
        self.terminal = SandboxTerminal(sandbox, "miadi-console", "demo", size=size, env=env)
        self.scratch, self.frames = sandbox.root, []

    def press(self, key, *expected):
        self.terminal.press(key)
        self.see(*expected)

    def see(self, *texts):
        self.terminal.wait_for(*texts, seconds=90)
        time.sleep(PAUSE)

    def move_to(self, words):
        self.press("g")
        for _ in range(LINES):
            if any(line.startswith("│▌") and words in line[:70] for line in self._lines(colours=False)):
                return
            self.press("j")
        raise LookupError(f"no row has {words}\n{self.terminal.screen()}")

    def _lines(self, colours=True):
        """Without the demo's own status line."""
        return self.terminal.screen(colours=colours).split("\n")[: LINES - 1]

    def picture(self, name):
        save("\n".join(self._lines()), self.scratch / "picture.png")
        convert("-i", self.scratch / "picture.png", to=f"{name}.png")

    def frame(self, caption, seconds=2.8):
        path = self.scratch / f"frame-{len(self.frames)}.png"
        band = f"\x1b[0;1;38;2;28;28;28;48;2;215;175;95m{caption.center(COLUMNS)}"
        save("\n".join([*self._lines(), band]), path)
        self.frames.append(f"file {path}\nduration {seconds}\n")

    def end(self):
        demo = processes.find(self.terminal.pid)
        self.terminal.press("Escape")
        time.sleep(PAUSE)
        self.terminal.press("q")
        wait_for(lambda: not demo.alive, "the demo to end")

    def recording(self):
        (frames := self.scratch / "frames.txt").write_text("".join([*self.frames, self.frames[-1]]))
        convert("-f", "concat", "-safe", "0", "-i", frames, to="tour.gif")


def follow_the_guide(tour):
    tour.see("A allow", "Just back", "uploader@ilex")
    tour.picture("now")
    tour.frame("One queue of everything that waits for you", 3.5)
    tour.press("A")
    tour.terminal.wait_for("A allow", gone=True)
    tour.frame("A allows the request, and the agent goes on", 2)
    tour.see("release notes")
    tour.move_to("release notes")
    tour.frame("A finished agent: its last words are on the right")
    tour.press("d", "NEWS.md")
    tour.picture("changes")
    tour.frame("d shows what it has changed")
    tour.press("Escape")
    tour.press("r", "ctrl+s")
    tour.terminal.type("Yes, and keep them short.")
    tour.see("keep them short.")
    tour.picture("reply")
    tour.frame("r writes to it, and ctrl+s sends")
    tour.press("C-s", "Sent")
    tour.frame("The prompt has reached its pane, and the row has left", 2)
    tour.move_to("The river is rising")
    tour.press("m")
    tour.terminal.wait_for("The river is rising", gone=True)
    tour.press("u", "The river is rising")
    tour.press("z", "15 minutes")
    tour.press("Escape")
    for key, name, words in (("2", "takes", "unheard"), ("3", "diary", "review"), ("4", "room", "Inbox")):
        tour.press(key, words)
        if name == "diary":
            tour.move_to("What the river")
        tour.picture(name)
    tour.press("5", "on ilex")
    tour.move_to("river-cut")
    tour.picture("terminals")
    tour.frame("5 lists the agent in every tmux pane, on every host")
    tour.press("Enter", "Stand-in agent")
    tour.press("F12", "on ilex")
    tour.press("b", "relaunch")
    tour.picture("restore")
    tour.frame("b brings back the agents that a crash took")
    tour.press("Escape")
    tour.press("s", "Search")
    tour.terminal.type("bridge")
    tour.see("diary  ", "take  ")
    tour.frame("s searches all that was said")


def phone(sandbox):
    """Pairs a browser, grants it the queue from a console, and puts three of its screens side by side."""
    whole_world.build(sandbox)
    service = Phone(sandbox).start()
    console = SandboxTerminal(sandbox, "miadi-console", "--screen", "takes")
    permission.play(sandbox)
    shots = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=FLAGS)
        page = browser.new_context(**playwright.devices["iPhone 14"], color_scheme="dark").new_page()

        def shoot(selector):
            page.locator(selector).first.wait_for()
            time.sleep(2 * PAUSE)
            page.screenshot(path=(path := sandbox.root / f"phone-{len(shots)}.png"), scale="css")
            shots.extend(("-i", path))

        scan(page, service)
        shoot("#thread > *")
        tap(page, "Now")
        tap(page, "Ask for access")
        code = wait_for(page.locator("#gate-code").inner_text)
        console.wait_for("unheard")
        console.press("Q")
        console.wait_for(code)
        time.sleep(PAUSE)
        console.press("y")
        shoot(".card")
        page.locator(".card", has_text="git tag").first.tap()
        shoot("#offers button:enabled")
        browser.close()
    apart = "[0]pad=iw+16:ih:0:0:white[x];[1]pad=iw+16:ih:0:0:white[y];[x][y][2]hstack=3,"
    convert(*shots, to="phone.png", filters=apart)


if __name__ == "__main__":
    with Sandbox() as sandbox:
        tour = Tour(sandbox)
        try:
            follow_the_guide(tour)
        finally:
            tour.end()
        tour.recording()
    with Sandbox() as sandbox:
        phone(sandbox)
