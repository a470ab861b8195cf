"""Loopback stand-ins for the APIs that Pi, Codex and Gemini speak. A phrase in the prompt picks the reply."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler

from tests.support.loopback import serve

FAILURE = "The mock has no credit"
COMMAND = "touch made-on-request"
TOKENS = 20_000


def _events(*events):
    return "".join(
        (f"event: {each['type']}\n" if "type" in each else "") + f"data: {json.dumps(each)}\n\n"
        for each in events
    )


class Completions:
    """Pi's."""

    def last(self, request):
        return request["messages"][-1]

    def reply(self, words, command):
        usage = {"prompt_tokens": TOKENS, "completion_tokens": 5, "total_tokens": TOKENS + 5}
        delta = {"role": "assistant", "content": words}
        if command:
            call = {"name": "bash", "arguments": json.dumps({"command": command})}
            delta = {
                "tool_calls": [{"index": 0, "id": uuid.uuid4().hex, "type": "function", "function": call}]
            }
        end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if command else "stop"}
        return _events({"choices": [{"index": 0, "delta": delta}]}, {"choices": [end], "usage": usage})


class Responses:
    """Codex's."""

    def last(self, request):
        return request["input"][-1]

    def reply(self, words, command):
        name = uuid.uuid4().hex
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": words}]}
        if command:
            asked = {"cmd": command, "sandbox_permissions": "require_escalated", "justification": "May I?"}
            item = {"type": "function_call", "call_id": name, "name": "exec_command"}
            item["arguments"] = json.dumps(asked)
        usage = {"input_tokens": TOKENS, "output_tokens": 5, "total_tokens": TOKENS + 5}
        return _events(
            {"type": "response.created", "response": {"id": name}},
            {"type": "response.output_item.done", "item": item | {"id": f"item_{name}"}},
            {"type": "response.completed", "response": {"id": name, "usage": usage}},
        )


class Contents:
    """Gemini's."""

    def last(self, request):
        return request["contents"][-1]["parts"][-1]

    def reply(self, words, command):
        call = {"functionCall": {"name": "run_shell_command", "args": {"command": command}}}
        content = {"role": "model", "parts": [call if command else {"text": words}]}
        usage = {"promptTokenCount": TOKENS, "candidatesTokenCount": 5, "totalTokenCount": TOKENS + 5}
        return _events({"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage})


class OtherModel:
    """`say WORD` gets `WORD it is.`. It also knows `please fail`, `please hang` and `please run`."""

    def __init__(self, sandbox, api):
        self.requests = []
        model, released = self, threading.Event()

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                model.requests.append(raw := self.rfile.read(int(self.headers["content-length"])).decode())
                prompt = json.dumps(api.last(json.loads(raw)))
                if "please hang" in prompt:
                    released.wait()
                    return
                word = prompt.rpartition("say ")[2].split('"')[0].split()[0] if "say " in prompt else "So"
                status, kind = 200, "text/event-stream"
                body = api.reply(f"{word} it is.", COMMAND if "please run" in prompt else "")
                if "please fail" in prompt:
                    status, kind = 400, "application/json"
                    body = json.dumps({"error": {"code": 400, "message": FAILURE}})
                self.send_response(status)
                self.send_header("content-type", kind)
                self.send_header("content-length", str(len(body)))
                self.end_headers()
                self.wfile.write(body.encode())

        self.url = serve(sandbox, Handler, sandbox.port())
        sandbox.cleanup.callback(released.set)

    def heard(self, *phrases):
        """The requests that hold every phrase."""
        return [each for each in self.requests if all(phrase in each for phrase in phrases)]
