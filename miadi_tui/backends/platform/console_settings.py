from miadi_tui.backends.platform.settings import Section

CONSOLE = Section("console")
THEME = CONSOLE.text("theme", default="miadi")
BELL = CONSOLE.switch("bell", "", True)
TMUX_MESSAGE = CONSOLE.switch("tmux_message", "", True)
NOTIFY_COMMAND = CONSOLE.text("notify_command")
