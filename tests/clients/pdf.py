"""Gets a PDF through the official Python client: pdf.py MODE OUTPUT (URL | COMMAND...)."""

import asyncio
import base64
import os
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.client.oauth import BearerAuth
from mcp.extensions.skills.client import SkillsClient


async def main(mode, output, target, *args):
    if target.startswith("http://"):
        client = Client(target, mode=mode, auth=BearerAuth(os.environ["WASM_SKILL_MCP_TOKEN"]))
    else:
        client = Client(StdioServerParameters(command=target, args=list(args), env=dict(os.environ)), mode=mode)
    async with client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert "- convert-to-pdf: " in tools["activate_skill"].description
        activated = await client.call_tool("activate_skill", {"name": "convert-to-pdf"})
        assert "<skill_functions>" in activated.content[0].text

        arguments = {"content": "Hello from Python", "filename": "python.pdf"}
        call = {"skill": "convert-to-pdf", "function": "convert", "arguments": arguments}
        converted = await client.call_tool("call", call)
        assert not converted.is_error, converted
        file = await client.read_resource(converted.content[-1].uri)
        Path(output).write_bytes(base64.b64decode(file.contents[0].blob))

        [_, picture] = (await client.call_tool("read", {"path": "chart.png"})).content
        assert (picture.mime_type, base64.b64decode(picture.data)) == ("image/png", Path("chart.png").read_bytes())

        # The SDK checks the file against the digest and the front matter in the listing.
        skills = SkillsClient(client)
        [skill] = (await skills.list_skills()).skills
        await skills.read_file(skill, "SKILL.md")
        print(client.protocol_version)


asyncio.run(main(*sys.argv[1:]))
