from miadi_tui.backends.platform.settings import Section

TERMINALS = Section("terminals")
GROUP = TERMINALS.choice("group", "", ("session", "team", "episode"))
# Unset, the pace and the floor follow the machine.
PACE = TERMINALS.number("pace", "", -1, most=3600)
MEMORY_FLOOR_GB = TERMINALS.number("memory_floor_gb", "MIADI_TIDE_MEMORY_FLOOR_GB", -1)
AGENT_MEMORY_MB = TERMINALS.number("agent_memory_mb", "", 384, least=1)
PROMPT_WAIT = TERMINALS.number("prompt_wait", "", 30, most=3600)
RESURRECT_SOURCE = TERMINALS.text(
    "resurrect_source",
    "MIADI_RESURRECT_SOURCE",
    "https://github.com/tmux-plugins/tmux-resurrect#cff343cf9e81983d3da0c8562b01616f12e8d548",
)
TIDE_HOME = TERMINALS.path("tide_home", "MIADI_HOME")
