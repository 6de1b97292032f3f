"""A Chat Completions server that activates convert-to-pdf, calls it, and repeats the result."""

import json
from http.server import BaseHTTPRequestHandler

CONVERT = {
    "skill": "convert-to-pdf",
    "function": "convert",
    "arguments": {"content": "Hello World", "filename": "hi.pdf"},
}
CALLS = [("activate_skill", {"name": "convert-to-pdf"}), ("call", CONVERT)]


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        assert "convert-to-pdf" in body["messages"][0]["content"]
        results = [message["content"] for message in body["messages"] if message["role"] == "tool"]
        if len(results) < len(CALLS):
            name, arguments = CALLS[len(results)]
            assert name in [tool["function"]["name"] for tool in body["tools"]]
            function = {"name": name, "arguments": json.dumps(arguments)}
            message = {"content": None, "tool_calls": [{"id": name, "type": "function", "function": function}]}
        else:
            message = {"content": f"Done: {results[-1]}"}
        reason = "stop" if message["content"] else "tool_calls"
        choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}
        reply = json.dumps({"id": "r", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]})
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply.encode())

    def log_message(self, *_):
        pass
