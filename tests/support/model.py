"""A loopback stand-in for the Messages API. Replies are chosen by phrases in the last user message."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler

from tests.support.loopback import serve


def says(text):
    return {"type": "text", "text": text}


def calls(name, /, **arguments):
    return {"type": "tool_use", "name": name, "input": arguments}


def fails(message):
    return {"type": "error", "text": message}


class Model:
    def __init__(self, sandbox):
        self.requests = []
        self.rules = {}
        self._sandbox, self._held = sandbox, {}
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["content-length"])))
                kind, body = model.answer(request)
                self.send_response(400 if body.startswith(b'{"type": "error"') else 200)
                self.send_header("content-type", kind)
                self.send_header("content-length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

        self.url = serve(sandbox, Handler, sandbox.port())

    def on(self, phrase, *blocks):
        self.rules[phrase] = blocks

    def hold(self, phrase=""):
        """It does not reply to that phrase, or to anything, until the event is set."""
        self._held[phrase] = released = threading.Event()
        self._sandbox.cleanup.callback(released.set)
        return released

    def heard(self, phrase, since=0):
        """The requests whose messages hold `phrase`."""
        return [
            each
            for each in self.requests[since:]
            if phrase in json.dumps(each["messages"], ensure_ascii=False)
        ]

    def _blocks(self, request):
        last = next(message for message in reversed(request["messages"]) if message["role"] == "user")
        words = json.dumps(last["content"], ensure_ascii=False)
        for phrase, released in list(self._held.items()):
            if phrase in words:
                released.wait()
        found = [(words.rfind(phrase), blocks) for phrase, blocks in self.rules.items() if phrase in words]
        blocks = max(found, key=lambda pair: pair[0])[1] if found else [says("Noted.")]
        usable = [block for block in blocks if block["type"] == "text" or request.get("tools")] or [
            says("Noted.")
        ]
        return [
            block if "text" in block else {**block, "id": f"toolu_{uuid.uuid4().hex[:20]}"}
            for block in usable
        ]

    def answer(self, request):
        self.requests.append(request)
        blocks = self._blocks(request)
        if blocks[0]["type"] == "error":
            error = {"type": "invalid_request_error", "message": blocks[0]["text"]}
            return "application/json", json.dumps({"type": "error", "error": error}).encode()
        stop = "tool_use" if any("id" in block for block in blocks) else "end_turn"
        usage = {"input_tokens": 10, "output_tokens": 5}
        message = {
            "id": f"msg_{uuid.uuid4().hex[:20]}",
            "type": "message",
            "role": "assistant",
            "usage": usage,
        }
        message["model"] = request["model"]
        if not request.get("stream"):
            return "application/json", json.dumps(
                {**message, "content": blocks, "stop_reason": stop}
            ).encode()
        events = [{"type": "message_start", "message": {**message, "content": []}}]
        for index, block in enumerate(blocks):
            if "text" in block:
                start, delta = says(""), {"type": "text_delta", "text": block["text"]}
            else:
                start = {**block, "input": {}}
                delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
            events.append({"type": "content_block_start", "index": index, "content_block": start})
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
            events.append({"type": "content_block_stop", "index": index})
        events.append({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage})
        events.append({"type": "message_stop"})
        return "text/event-stream", "".join(
            f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events
        ).encode()
