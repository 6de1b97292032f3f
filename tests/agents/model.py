"""A model that calls an agent's own shell, and if that is denied, the tool that the denial names.

It speaks OpenAI's Responses and Chat Completions, and Gemini's protocol.
"""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}


class Model(ThreadingHTTPServer):
    def __init__(self, port, command, skill):
        super().__init__(("127.0.0.1", port), Handler)
        self.command, self.skill = command, skill
        self.results, self.tools = [], []

    def next_call(self, tools, results):
        """The name and arguments of a call, or None to end the turn."""
        shell = next((name for name in ("exec_command", "bash", "run_shell_command") if name in tools), None)
        if not shell:
            return None
        self.tools, self.results = tools, results
        if not results:
            return shell, {"cmd" if shell == "exec_command" else "command": self.command}
        if len(results) == 1 and "MCP server" in results[0]:
            ours = next(name for name in tools if "wasm" in name and name.endswith("bash"))
            return ours, {"command": self.command, "skill": self.skill}
        return None


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        protocol = responses if "/responses" in self.path else chat if "/chat/" in self.path else gemini
        events = protocol(self.server, body)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(f"data: {json.dumps(event)}\n\n" for event in events).encode())

    def log_message(self, *_):
        pass


def responses(model, body):
    tools = []
    for tool in body.get("tools", []):
        tools += [f"{tool['name']}/{inner['name']}" for inner in tool.get("tools", [])] or [tool.get("name", "")]
    results = [json.dumps(item["output"]) for item in body["input"] if item.get("type") == "function_call_output"]
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    if call := model.next_call(tools, results):
        namespace, _, name = call[0].rpartition("/")
        item = {"type": "function_call", "call_id": f"c{len(results)}", "name": name, "arguments": json.dumps(call[1])}
        item |= {"namespace": namespace} if namespace else {}
    return [
        {"type": "response.created", "response": {"id": "r"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r", "usage": USAGE}},
    ]


def chat(model, body):
    results = [json.dumps(message["content"]) for message in body["messages"] if message["role"] == "tool"]
    delta = {"role": "assistant", "content": "Done."}
    if call := model.next_call([tool["function"]["name"] for tool in body.get("tools", [])], results):
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        delta = {"tool_calls": [{"index": 0, "id": f"c{len(results)}", "type": "function", "function": function}]}
    return [{"id": "r", "choices": [{"index": 0, "delta": delta, "finish_reason": "tool_calls" if call else "stop"}]}]


def gemini(model, body):
    tools = [tool["name"] for group in body.get("tools", []) for tool in group.get("functionDeclarations", [])]
    parts = [part for content in body["contents"] for part in content["parts"]]
    results = [json.dumps(part["functionResponse"]) for part in parts if "functionResponse" in part]
    call = model.next_call(tools, results)
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "Done."}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]
