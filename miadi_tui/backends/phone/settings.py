"""The `[phone]` settings, and the keys that never go in that file."""

import os
import re

from miadi_tui.backends.chronicle.settings import phone_state_dir
from miadi_tui.backends.platform.settings import Section, Setting

SECTION = Section("phone")
_ENV = "MIADI_PHONE_CAPTURE_"


def _port(value: object) -> int:
    if not (digits := str(value).strip()).isdecimal() or not 0 < int(digits) < 65536:
        raise ValueError("a port from 1 to 65535")
    return int(digits)


def _url(value: object) -> str:
    if not re.fullmatch(r"https?://[\w.\-\[\]:]+(/[^\s?#]*)?", url := str(value).strip(), re.IGNORECASE):
        raise ValueError("an address that begins with http:// or https://")
    return url.rstrip("/")


def _language(value: object) -> str:
    """Empty for `auto`."""
    if str(value).strip().lower() in ("auto", ""):
        return ""
    if not (found := re.fullmatch(r"([a-z]{2,3})([-_][\w.-]+)?", str(value).strip().lower())):
        raise ValueError("a language code, such as en or fr, or auto")
    return found[1]


port = Setting(SECTION, "port", _ENV + "PORT", 8771, _port)
host = SECTION.text("host", _ENV + "HOST", "127.0.0.1")
https_port = Setting(SECTION, "https_port", _ENV + "HTTPS_PORT", 8443, _port)
tailscale = SECTION.switch("tailscale", _ENV + "TAILSCALE", True)
public_url = Setting(SECTION, "public_url", _ENV + "PUBLIC_URL", "", _url)
episode = SECTION.text("episode", _ENV + "EPISODE")
env_file = SECTION.path("env_file", _ENV + "ENV_FILE")
language = Setting(SECTION, "language", "MIADI_CAPTURE_LANGUAGE", "", _language)
device = SECTION.text("device", "MIADI_CAPTURE_DEVICE", "iphone")
transcriber = SECTION.choice("transcriber", "MIADI_TRANSCRIBER", ("auto", "api", "local"))
transcribe_url = Setting(SECTION, "transcribe_url", "MIADI_TRANSCRIBE_URL", "", _url)
transcribe_model = SECTION.text("transcribe_model", "MIADI_TRANSCRIBE_MODEL")
translate_model = SECTION.text("translate_model", "MIADI_TRANSLATE_MODEL")
whisper_model = SECTION.text("whisper_model", "MIADI_WHISPER_MODEL", "small")
voice_url = Setting(SECTION, "voice_url", "MIADI_API_URL", "http://127.0.0.1:3335", _url)
registry_url = Setting(SECTION, "registry_url", "MIADI_CHRONICLE_MW_URL", "http://127.0.0.1:8040", _url)
push_url = Setting(SECTION, "push_url", _ENV + "PUSH_URL", "", _url)
_inbox = SECTION.path("inbox", "MIADI_CAPTURE_INBOX")


def state_dir(*parts: str) -> str:
    """The folder shared with the kit's service."""
    return os.path.join(phone_state_dir(), *parts)


def inbox(*parts: str) -> str:
    """Where every recording is kept, whatever becomes of its episode."""
    return os.path.join(_inbox() or state_dir("takes"), *parts)


def secret(name: str) -> str:
    """From the environment, else `env_file`. That is read each time, so a new key needs no restart."""
    value = os.environ.get(name)
    if not value and os.path.exists(path := env_file()):
        from miadi_tui.backends.platform import dotenv_file  # too slow to load for the hook

        value = dotenv_file.read(path).values.get(name)
    return (value or "").strip()
