"""The phone service in a sandbox, with loopback stand-ins for the services that it calls."""

import io
import json
import threading
import wave
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import NamedTuple

import httpx

from miadi_tui.demo import chronicle, world
from miadi_tui.demo.sandbox import wait_for
from tests.support.loopback import serve

EPISODE = world.episode_name(0)
WORDS = "The river is rising."
AUDIO = bytes(range(256)) * 8  # ffmpeg cannot decode it, so it reaches the transcriber as it is
TAILNET_NAME = "studio.example.ts.net"


class Call(NamedTuple):
    method: str
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def form(self):
        message = message_from_bytes(f"Content-Type: {self.headers['content-type']}\n\n".encode() + self.body)
        parts = message.get_payload()
        return {
            part.get_param("name", header="content-disposition"): part.get_payload(decode=True)
            for part in parts
        }


class StandIn:
    """An HTTP service. `answer(call)` returns a status, a body (bytes or JSON) and perhaps headers."""

    def __init__(self, sandbox, answer, port=0):
        self.answer, self.calls = answer, []
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                call = Call(self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, body)
                stand_in.calls.append(call)
                status, content, *headers = stand_in.answer(call)
                content = content if isinstance(content, bytes) else json.dumps(content).encode()
                self.send_response(status)
                for name, value in {
                    "Content-Length": len(content),
                    **(headers[0] if headers else {}),
                }.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

            do_POST = do_GET

        self.url = serve(sandbox, Handler, port)


def hears(text):
    return lambda call: (200, {"text": text, "language": "english"})


def held(sandbox, answer):
    """An answer that waits, and the event that lets it go."""
    release = threading.Event()
    sandbox.cleanup.callback(release.set)
    return lambda call: release.wait() and answer(call), release


def silence(seconds, rate=8000):
    data = io.BytesIO()
    with wave.open(data, "wb") as sound:
        sound.setparams((1, 2, rate, 0, "NONE", ""))
        sound.writeframes(bytes(2 * rate * seconds))
    return data.getvalue()


def voice_service(sandbox, speak=lambda words: words.encode()):
    """Publishes each text as the audio that `speak` makes of it."""
    spoken = []

    def answer(call):
        if call.method == "GET":
            return 200, speak(spoken[int(Path(call.path).stem)]), {"Content-Type": "audio/mpeg"}
        spoken.append(call.json["text"])
        return 200, {"message": {"audio_file": f"audio/{spoken.index(call.json['text'])}.mp3"}}

    service = StandIn(sandbox, answer)
    sandbox.env.update(MIADI_API_URL=service.url, MIADI_API_TOKEN_WRITER="invented-voice-token")
    return service


def kit_service(sandbox, replies_folder):
    """Answers on the service's port as the kit's does: it stores every posted reply under a new id."""

    def answer(call):
        path = replies_folder / f"{EPISODE}.jsonl"
        if call.path == "/api/health":
            return 200, {"success": True, "pid": 0, "build": "0" * 64, "capture": {"state": "idle"}}
        if call.method == "GET":
            lines = path.read_text().splitlines() if path.exists() else []
            return 200, {"success": True, "replies": [json.loads(line) for line in lines]}
        replies_folder.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            print(json.dumps(call.json | {"id": "given-by-the-kit"}), file=file)
        return 200, {"success": True, "id": "given-by-the-kit"}

    return StandIn(sandbox, answer, int(sandbox.env["MIADI_PHONE_CAPTURE_PORT"]))


def tailscale(sandbox, served=None, adding=""):
    """A stand-in `tailscale` that keeps its mappings. Returns the file that lists its `serve --bg` calls."""
    state, calls = sandbox.root / "served.json", sandbox.root / "serve-calls"
    state.write_text(json.dumps(served or {}))
    calls.touch()
    status = json.dumps({"BackendState": "Running", "Self": {"DNSName": f"{TAILNET_NAME}."}})
    mapped = json.dumps({"Web": {f"{TAILNET_NAME}:%s": {"Handlers": {"/": {"Proxy": "%s"}}}}})
    add = adding or f'printf \'{mapped}\' "${{3#--https=}}" "$4" > {state}.new; mv {state}.new {state}'
    sandbox.program(
        "tailscale",
        f"""case "$1 $2" in
        "status --json") echo '{status}' ;;
        "serve status") cat {state} ;;
        "serve --bg") echo "$@" >> {calls}; {add} ;;
        *) exit 64 ;;
        esac""",
    )
    return calls


def bare_chronicle(sandbox):
    """One episode, outside git."""
    folder = chronicle.root(sandbox) / EPISODE
    folder.mkdir(parents=True)
    (folder / "episode.yaml").write_text("episode: 349\ntitle: River walk\n")
    sandbox.env["MIADI_CHRONICLE_ROOT"] = str(folder.parent)
    return folder


class Phone:
    """The service, and a client that is paired with it once started. It needs a chronicle."""

    def __init__(self, sandbox):
        self.sandbox, self.process = sandbox, None
        self.transcriber = StandIn(sandbox, hears(WORDS))
        sandbox.env["MIADI_TRANSCRIBE_URL"] = f"{self.transcriber.url}/v1"
        self.url = f"http://127.0.0.1:{sandbox.env['MIADI_PHONE_CAPTURE_PORT']}"
        self.http, self.stranger = (
            sandbox.cleanup.enter_context(
                httpx.Client(base_url=self.url, timeout=60, trust_env=False, verify=False)
            )
            for _ in range(2)
        )
        self.captures = chronicle.root(sandbox) / EPISODE / "captures"
        self.state = Path(sandbox.env["XDG_STATE_HOME"], "miadi-console/phone")
        self.kit_state = Path(sandbox.env["XDG_STATE_HOME"], "miadi-phone-capture")
        self.log = sandbox.root / "phone.log"

    def start(self, *before, **env):
        with self.log.open("a") as log:
            self.process = self.sandbox.start(
                *before, "miadi-console", "phone", env=env, stdout=log, stderr=log
            )
        wait_for(self.answers, "the phone service")
        if not self.http.cookies:
            self.http.post("/api/pair", json={"code": self.code()}).raise_for_status()
        return self

    def answers(self):
        assert not self.process or self.process.poll() is None, self.log.read_text()
        try:
            return self.stranger.get("/api/health").is_success
        except httpx.TransportError:
            return False

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process = None

    def code(self):
        return self.sandbox.run("miadi-console", "phone", "pair").stdout.strip().rpartition("#pair=")[2]

    def send(self, audio=AUDIO, route="takes", kind="audio/mp4", headers=None, **query):
        headers = {"Content-Type": kind, **(headers or {})}
        return self.http.post(
            f"/api/{route}", params={"episode": EPISODE, **query}, content=audio, headers=headers
        )

    def part(self, audio, offset, rec="recording-1"):
        return self.send(audio, "takes/part", rec=rec, offset=offset)

    def record(self, audio=AUDIO, **options):
        return self.send(audio, wait=0, **options).raise_for_status().json()["take"]

    def reply(self, text="I hear you.", headers=None, **fields):
        origin = {"user": "sample", "host": "studio", "cwd": "/", "multiplexer": "tmux", "session": "lab"}
        body = {
            "episode": EPISODE,
            "take": None,
            "text": text,
            "seat": "claude-code@studio",
            "origin": origin,
        }
        return self.stranger.post("/api/replies", json=body | fields, headers=headers)

    def thread(self, episode=EPISODE):
        return self.http.get("/api/thread", params={"episode": episode}).raise_for_status().json()

    def until(self, take, state, episode=EPISODE):
        """The take's item in the thread, once it is in this state."""

        def found():
            items = self.thread(episode)["items"]
            return next((item for item in items if (item["take"], item.get("state")) == (take, state)), None)

        return wait_for(found, f"take {take} to be {state}", 90)

    def takes(self):
        return sorted(path.name for path in self.captures.glob("*"))
