from miadi_tui.backends.platform.settings import Section

TERMINALS = Section("terminals")
GROUP = TERMINALS.choice("group", "", ("session", "team", "episode"))
PACE = TERMINALS.number("pace", "", 10, most=3600)
# Unset, the floor follows the size of the machine.
MEMORY_FLOOR_GB = TERMINALS.number("memory_floor_gb", "MIADI_TIDE_MEMORY_FLOOR_GB", -1)
AGENT_MEMORY_MB = TERMINALS.number("agent_memory_mb", "", 384, least=1)
PROMPT_WAIT = TERMINALS.number("prompt_wait", "", 30, most=3600)
TIDE_HOME = TERMINALS.path("tide_home", "MIADI_HOME")
