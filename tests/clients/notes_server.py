"""A small MCP server of the 2025 kind, for the tests of the client. It leaves a file `started` where it starts."""

import json
import os
import sys
from pathlib import Path

TOOLS = [{"name": name, "inputSchema": {}} for name in ("environment", "add.note", "fail", "hang")]


def call(name, arguments):
    if name == "environment":
        text = json.dumps([os.environ.get(variable) for variable in arguments["names"]])
        return {"content": [{"type": "text", "text": text}]}
    image = {"type": "image", "data": arguments.get("image", ""), "mimeType": "image/png"}
    content = [{"type": "text", "text": f"{name} {arguments}"}, image]
    return {"content": content, "structuredContent": {"count": 3}, "isError": name == "fail"}


Path("started").touch()
for line in sys.stdin:
    message = json.loads(line)
    method, params = message["method"], message.get("params", {})
    if method == "notifications/cancelled":
        Path("cancelled").touch()
    if "id" not in message or params.get("name") == "hang":
        continue
    if method == "initialize":
        about = {"name": "notes", "version": "1"}
        reply = {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}}
        reply["result"]["instructions"] = "Keep notes short."
    elif method == "tools/list":
        reply = {"result": {"tools": TOOLS[2:]} if params.get("cursor") else {"tools": TOOLS[:2], "nextCursor": "2"}}
    elif method == "tools/call":
        reply = {"result": call(params["name"], params["arguments"])}
    elif "EXIT_ON_UNKNOWN" in os.environ:
        sys.exit("unknown method")
    else:
        reply = {"error": {"code": -32601, "message": "unknown method"}}
    print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
