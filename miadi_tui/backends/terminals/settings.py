from miadi_tui.backends.platform.settings import Section

TERMINALS = Section("terminals")
GROUP = TERMINALS.choice("group", "", ("session", "team", "episode")).means(
    "The first grouping: `session`, `team` or `episode`"
)
# Unset, the pace and the floor follow the machine.
PACE = TERMINALS.number("pace", "", -1, most=3600).means(
    "Seconds between a restore's launches", "follows the machine"
)
MEMORY_FLOOR_GB = TERMINALS.number("memory_floor_gb", "MIADI_TIDE_MEMORY_FLOOR_GB", -1).means(
    "GiB that a restore leaves free", "an eighth of the machine, from 1 to 16"
)
AGENT_MEMORY_MB = TERMINALS.number("agent_memory_mb", "", 384, least=1).means("MiB counted for each agent")
PROMPT_WAIT = TERMINALS.number("prompt_wait", "", 30, most=3600).means("Seconds to wait for a shell's prompt")
RESURRECT_SOURCE = TERMINALS.text(
    "resurrect_source",
    "MIADI_RESURRECT_SOURCE",
    "https://github.com/tmux-plugins/tmux-resurrect#cff343cf9e81983d3da0c8562b01616f12e8d548",
).means(
    "Where setup fetches tmux-resurrect: a git address or folder, with an optional `#REVISION`",
    "its GitHub repository, at a fixed commit",
)
TIDE_HOME = TERMINALS.path("tide_home", "MIADI_HOME").means(
    "Where tide keeps its snapshots", "`~/.miadi/navigator`"
)
