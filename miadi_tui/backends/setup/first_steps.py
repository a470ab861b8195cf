"""What a console on a host that is not set up tells the user."""

from contextlib import suppress

from miadi_tui.backends.agents.claude import capture_health, claude_plugins
from miadi_tui.backends.agents.claude.claude_kind import ClaudeCode
from miadi_tui.backends.agents.kind import AgentKind
from miadi_tui.backends.platform.problem import Problem


def plugin_advice(kind: AgentKind | None = None) -> str:
    """Empty once the plugin that brings an agent's requests is on, and for a kind that it does not serve."""
    if kind and not isinstance(kind, ClaudeCode):
        return ""
    with suppress(OSError, Problem):  # doctor reports settings that cannot be read
        enabled = claude_plugins.enabled()
        if not enabled.get(capture_health.OURS):
            kits = any(on and name.startswith(f"{capture_health.PLUGIN}@") for name, on in enabled.items())
            return (
                "Answering an agent from here needs our plugin: "
                f"run `miadi-console setup plugins{' --switch' * kits}`, then restart the agent."
            )
    return ""
