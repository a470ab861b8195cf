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


port = Setting(SECTION, "port", _ENV + "PORT", 8771, _port).means("The service's port")
host = SECTION.text("host", _ENV + "HOST", "127.0.0.1").means("The address to listen on")
https_port = Setting(SECTION, "https_port", _ENV + "HTTPS_PORT", 8443, _port).means(
    "The port that `tailscale serve` maps"
)
tailscale = SECTION.switch("tailscale", _ENV + "TAILSCALE", True).means("`false` never runs `tailscale`")
public_url = Setting(SECTION, "public_url", _ENV + "PUBLIC_URL", "", _url).means(
    "Where the phone reaches the service, with no path", "the Tailscale address"
)
episode = SECTION.text("episode", _ENV + "EPISODE").means(
    "The episode to open when the link names none", "the page's last choice, or the highest number"
)
env_file = SECTION.path("env_file", _ENV + "ENV_FILE").means(
    "`NAME=value` lines with the transcriber's key and the voice token, read at each use"
)
language = Setting(SECTION, "language", "MIADI_CAPTURE_LANGUAGE", "", _language).means(
    "The spoken language, such as `fr`", "`auto`"
)
device = SECTION.text("device", "MIADI_CAPTURE_DEVICE", "iphone").means("A label in `capture.json`")
transcriber = SECTION.choice("transcriber", "MIADI_TRANSCRIBER", ("auto", "api", "local")).means(
    "`local` keeps audio on this host even when a key is set. `api` never runs a local model"
)
transcribe_url = Setting(SECTION, "transcribe_url", "MIADI_TRANSCRIBE_URL", "", _url).means(
    "An OpenAI-compatible service, such as `https://api.openai.com/v1`"
)
transcribe_model = SECTION.text("transcribe_model", "MIADI_TRANSCRIBE_MODEL").means(
    "Its speech model", "`whisper-large-v3`; at OpenAI, `gpt-transcribe`"
)
translate_model = SECTION.text("translate_model", "MIADI_TRANSLATE_MODEL").means(
    "Its text model, to translate", "none; at OpenAI or with a `gpt-` model, `gpt-5.6-luna`"
)
whisper_model = SECTION.text("whisper_model", "MIADI_WHISPER_MODEL", "small").means(
    "The local model: a faster-whisper name, or a converted model's folder"
)
voice_url = Setting(SECTION, "voice_url", "MIADI_API_URL", "http://127.0.0.1:3335", _url).means(
    "The Miadi voice service"
)
registry_url = Setting(
    SECTION, "registry_url", "MIADI_CHRONICLE_MW_URL", "http://127.0.0.1:8040", _url
).means("The Miadi capture registry")
push_url = Setting(SECTION, "push_url", _ENV + "PUSH_URL", "", _url).means(
    "One more push service that a phone may name, such as your own"
)
_inbox = SECTION.path("inbox", "MIADI_CAPTURE_INBOX").means(
    "Where every recording is kept", "`takes` under `[takes] phone_state_dir`"
)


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
