"""A program that runs faster-whisper once, and prints JSON. Its memory, or a hang, ends with its process."""

import json
import sys


def _hear(source: str, path: str, language: str, task: str) -> dict[str, str]:
    from faster_whisper import WhisperModel, decode_audio

    try:
        model = WhisperModel(source, device="cpu", compute_type="int8")
    except Exception as error:
        return {"unloadable": str(error) or type(error).__name__}
    try:
        audio = decode_audio(path)
    except (ValueError, IndexError, EOFError):
        return {"error": "the file holds no audio that can be decoded"}
    # Without the voice filter, Whisper invents words for silence.
    segments, facts = model.transcribe(audio, language=language or None, task=task, vad_filter=True)
    return {"text": "".join(segment.text for segment in segments), "language": facts.language}


if __name__ == "__main__":
    print(f"\n{json.dumps(_hear(*sys.argv[1:]))}")
