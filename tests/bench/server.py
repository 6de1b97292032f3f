"""A running `wasm-skill mcp`, used as an agent uses it."""

import json
import re
import subprocess


class Server:
    def __init__(self, binary, skills, workspace):
        command = [binary, "--skills", skills, "mcp", "--workspace", workspace]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.number = 0
        client = {"name": "bench", "version": "1"}
        self.request("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client})
        self.send({"method": "notifications/initialized"})

    def send(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method, params):
        self.number += 1
        self.send({"id": self.number, "method": method, "params": params})
        while (reply := json.loads(self.process.stdout.readline())).get("id") != self.number:
            pass
        return reply["result"]

    def tool(self, name, /, **arguments):
        result = self.request("tools/call", {"name": name, "arguments": arguments})
        assert not result.get("isError"), result
        return result["content"][0]["text"]

    def bash(self, command, skill):
        """The command's stdout, without its stderr and the notes on changed files that follow it."""
        text = self.tool("bash", command=command, skill=skill).removeprefix("[no output]")
        return re.split(r"\n\[(?:stderr\]|created |modified )", text)[0]

    def close(self):
        self.process.communicate()
