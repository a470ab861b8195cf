"""The real Pi, Codex and Gemini, with an invented key, a stand-in model, and no network but loopback."""

import json
import os

from tests.support import other_models, tools
from tests.support.real_claude import KEY, require_loopback_alone

_CODEX = """\
model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
[projects."{folder}"]
trust_level = "trusted"
[features]
daemon_updates = false
remote_plugin = false
plugins = false
"""


def _install(sandbox, name, api):
    require_loopback_alone()
    for program in ("node", name):
        (sandbox.bin / program).unlink(missing_ok=True)
        (sandbox.bin / program).symlink_to(os.path.realpath(tools.program(program)))
    return other_models.OtherModel(sandbox, api)


def _write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def pi(sandbox, folder):
    """Each of these returns the model, and the command that starts the agent."""
    model = _install(sandbox, "pi", other_models.Completions())
    provider = {"baseUrl": f"{model.url}/v1", "api": "openai-completions", "apiKey": KEY}
    models = [{"id": "other"}, {"id": "mock", "contextWindow": 100_000}]
    _write(sandbox.home / ".pi/agent/models.json", {"providers": {"mock": provider | {"models": models}}})
    sandbox.env["PI_OFFLINE"] = "1"
    return model, "pi --provider mock --model mock"


def codex(sandbox, folder):
    model = _install(sandbox, "codex", other_models.Responses())
    _write(sandbox.home / ".codex/config.toml", _CODEX.format(url=model.url, folder=folder))
    sandbox.env["MOCK_KEY"] = KEY
    return model, "codex"


def gemini(sandbox, folder):
    model = _install(sandbox, "gemini", other_models.Contents())
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
    _write(sandbox.home / ".gemini/settings.json", settings)
    _write(sandbox.home / ".gemini/trustedFolders.json", {str(folder): "TRUST_FOLDER"})
    sandbox.env.update(GOOGLE_GEMINI_BASE_URL=model.url, GEMINI_API_KEY=KEY)
    return model, "gemini -m gemini-2.5-flash"
