from getpass import getuser

from miadi_tui.backends.platform.settings import Section, Setting

CONSOLE = Section("console")
THEME = CONSOLE.text("theme", default="miadi").means(
    "Or one of Textual's, such as `nord`, or `ansi-dark` for the terminal's own colours"
)
BELL = CONSOLE.switch("bell", "", True).means("Ring for each new item")
TMUX_MESSAGE = CONSOLE.switch("tmux_message", "", True).means("Show each new item in tmux's status line")
NOTIFY_COMMAND = CONSOLE.text("notify_command").means("A shell command to run for each new item")
HOSTS = CONSOLE.words(
    "hosts", r"\w[\w.@:+-]*", 'a list of SSH destinations, such as ["gaia", "ava@ilex"]'
).means("SSH destinations whose items join yours")
PERSON = CONSOLE.text("person", "MIADI_CONSOLE_PERSON").means(
    "Your name, for Mia, Ava and the room", "your user name"
)
MIADI_URL = CONSOLE.text("miadi_url", "MIADI_URL_BASE").means("The Miadi site on which references open")
OPEN_URL = CONSOLE.text("open_url", "MIADI_CHRONICLE_OPEN_URL").means(
    "The same, and it wins over `miadi_url`"
)


def person(override: Setting[str]) -> str:
    """The user's name, unless a system's own setting gives another."""
    return override().strip() or PERSON().strip() or getuser()
