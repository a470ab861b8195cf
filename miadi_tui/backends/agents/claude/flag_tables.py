"""Claude Code's flags. A test holds them against the real `--help`, which leaves out a few."""

from miadi_tui.backends.agents.claude import permission_mode
from miadi_tui.backends.agents.flags import FlagRules

# A lead gives these to a teammate. Its team ends with the lead, so it is resumed as a session of its own.
_TEAMMATE = """--agent-color --agent-id --agent-name --agent-type --lead-verify-key --parent-session-id
    --team-name"""
FLAGS = FlagRules.of(
    switches="""--allow-account-switch --allow-dangerously-skip-permissions --ax-screen-reader --background
        --bare --bg --brief --chrome --continue --dangerously-skip-permissions --desktop
        --disable-slash-commands --exclude-dynamic-system-prompt-sections --fork-session
        --forward-subagent-text --help --ide --include-hook-events --include-partial-messages --no-chrome
        --no-session-persistence --print --replay-user-messages --restricted --safe-mode --strict-mcp-config
        --tmux --verbose --version -c -h -p -v""",
    values="""--agent --agents --append-system-prompt --append-system-prompt-file --autocompact --debug-file
        --effort --environment --fallback-model --input-format --json-schema --max-budget-usd --model --name
        --output-format --permission-mode --permission-prompts --plugin-dir --plugin-url
        --remote-control-session-name-prefix --session-id --setting-sources --settings --system-prompt
        --system-prompt-file --system-prompt-snapshot -n """
    + _TEAMMATE,
    optional="""--cloud --debug --from-pr --prompt-suggestions --remote-control --resume --teleport --worktree
        -d -r -w""",
    lists="""--add-dir --allowedTools --allowed-tools --betas --channels
        --dangerously-load-development-channels --disallowedTools --disallowed-tools --file --mcp-config
        --tools""",
    # A resumed session keeps its latest name.
    dropped="""--background --bg --cloud --continue --desktop --environment --file --fork --fork-session
        --from-pr --name --query --resume --session --session-id --teleport --tmux --worktree -c -n -q -r
        -w """
    + _TEAMMATE,
    harmless="--model --fallback-model --effort --verbose --ide --no-chrome",
    overriding=permission_mode.BYPASS,
    paths="""--add-dir --agents --append-system-prompt-file --debug-file --mcp-config --plugin-dir --settings
        --system-prompt-file""",
)
