from getpass import getuser

from miadi_tui.backends.platform.settings import Section, Setting

CONSOLE = Section("console")
THEME = CONSOLE.text("theme", default="miadi")
BELL = CONSOLE.switch("bell", "", True)
TMUX_MESSAGE = CONSOLE.switch("tmux_message", "", True)
NOTIFY_COMMAND = CONSOLE.text("notify_command")
HOSTS = CONSOLE.words("hosts", r"\w[\w.@:+-]*", 'a list of SSH destinations, such as ["gaia", "ava@ilex"]')
PERSON = CONSOLE.text("person", "MIADI_CONSOLE_PERSON")
MIADI_URL = CONSOLE.text("miadi_url", "MIADI_URL_BASE")
OPEN_URL = CONSOLE.text("open_url", "MIADI_CHRONICLE_OPEN_URL")


def person(override: Setting[str]) -> str:
    """The user's name, unless a system's own setting gives another."""
    return override().strip() or PERSON().strip() or getuser()
