"""Synthetic speech through the real service and faster-whisper, on a converted `openai/whisper-tiny`."""

import os

import pytest

from tests.support import REPOSITORY
from tests.support.phone import Phone, bare_chronicle, silence
from tests.support.tools import program

pytestmark = pytest.mark.whisper

MODEL = os.environ.get("MIADI_WHISPER_MODEL") or str(REPOSITORY / ".tools/whisper-tiny")


@pytest.fixture
def phone(sandbox):
    assert os.path.isdir(MODEL), f"{MODEL} is missing; see `make test-whisper`"
    bare_chronicle(sandbox)
    phone = Phone(sandbox)
    del sandbox.env["MIADI_TRANSCRIBE_URL"]  # with no service and no key, the local model is the default
    sandbox.env["MIADI_WHISPER_MODEL"] = MODEL
    return phone


def say(phone, voice, words):
    path = phone.sandbox.root / "speech.wav"
    phone.sandbox.run(program("espeak-ng"), "-v", voice, "-s", "140", "-w", path, words)
    return phone.record(path.read_bytes(), kind="audio/wav")


def test_english_speech_becomes_a_take_and_silence_does_not(phone):
    take = say(phone.start(), "en-us", "Good morning. I want to walk by the river today.")
    heard = phone.until(take, "unheard")["text"].lower()
    assert "good morning" in heard and "river" in heard
    assert "no speech" in phone.until(phone.record(silence(3), kind="audio/wav"), "failed")["reason"]
    assert "no audio" in phone.until(phone.record(b"not sound"), "failed")["reason"]


def test_french_speech_is_kept_and_translated(phone):
    take = say(phone.start(), "fr", "Bonjour. Merci beaucoup. Je suis à la maison.")
    english = phone.until(take, "unheard")["text"]
    french = (phone.captures / take / f"transcription_{take}_FR.txt").read_text()
    assert "merci" in french.lower() and "thank" in english.lower(), (french, english)
