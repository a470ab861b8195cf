"""The variables with which Claude Code is pointed at a provider."""

from miadi_tui.backends.agents.provider import ProviderRules

_CLOUDS = ("BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD", "GATEWAY")
_ADDRESSED = ("", "AWS_", "BEDROCK_", "BEDROCK_MANTLE_", "FOUNDRY_", "GOOGLE_CLOUD_", "VERTEX_")

PROVIDER = ProviderRules(
    routes=(
        *(f"ANTHROPIC_{each}BASE_URL" for each in _ADDRESSED),
        *(f"CLAUDE_CODE_USE_{each}" for each in _CLOUDS),
        "ANTHROPIC_UNIX_SOCKET",
    ),
    details=(
        *("ANTHROPIC_MODEL", "ANTHROPIC_SMALL_FAST_MODEL", "CLAUDE_CODE_SUBAGENT_MODEL"),
        *(f"ANTHROPIC_DEFAULT_{each}_MODEL" for each in ("OPUS", "SONNET", "HAIKU", "FABLE")),
        *(f"CLAUDE_CODE_SKIP_{each}_AUTH" for each in _CLOUDS[:-1]),
        *("AWS_PROFILE", "AWS_REGION", "ANTHROPIC_AWS_WORKSPACE_ID", "ANTHROPIC_FOUNDRY_RESOURCE"),
        *("ANTHROPIC_VERTEX_PROJECT_ID", "CLOUD_ML_REGION"),
        *(f"ANTHROPIC_GOOGLE_CLOUD_{each}" for each in ("PROJECT", "LOCATION", "WORKSPACE_ID")),
    ),
    secrets=(
        *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_AWS_API_KEY"),
        *("ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK"),
    ),
)
