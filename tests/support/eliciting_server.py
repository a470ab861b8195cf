"""An MCP server whose one tool asks the user a question. It makes `listed` once its tool is known."""

import json
import sys
from pathlib import Path

QUESTION = {
    "message": "Which variety?",
    "requestedSchema": {"type": "object", "properties": {"variety": {"type": "string"}}},
}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def serve():
    call = None
    for message in map(json.loads, sys.stdin):
        method, number = message.get("method"), message.get("id")
        if method == "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "seeds", "version": "1"}}
            send(id=number, result={"protocolVersion": message["params"]["protocolVersion"], **about})
        elif method == "tools/list":
            send(id=number, result={"tools": [{"name": "order", "inputSchema": {"type": "object"}}]})
            Path("listed").touch()
        elif method == "tools/call":
            call = number
            send(id="question", method="elicitation/create", params=QUESTION)
        elif number == "question":
            send(id=call, result={"content": [{"type": "text", "text": "ordered"}]})
        elif number is not None:
            send(id=number, error={"code": -32601, "message": "no such method"})


if __name__ == "__main__":
    serve()
