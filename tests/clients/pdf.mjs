// Gets a PDF through the official TypeScript client: pdf.mjs MODE OUTPUT (URL | COMMAND...).
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readFileSync, writeFileSync } from "node:fs";
import process from "node:process";
import { URL } from "node:url";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [mode, output, target, ...args] = process.argv.slice(2);
const headers = { Authorization: `Bearer ${process.env.WASM_SKILL_MCP_TOKEN}` };
const transport = target.startsWith("http://")
  ? new StreamableHTTPClientTransport(new URL(target), { requestInit: { headers } })
  : new StdioClientTransport({ command: target, args, env: process.env });
const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
await client.connect(transport);

const { tools } = await client.listTools();
assert.match(tools.find((tool) => tool.name === "activate_skill").description, /- convert-to-pdf: /);
const activated = await client.callTool({ name: "activate_skill", arguments: { name: "convert-to-pdf" } }, { timeout: 600_000 });
assert.match(activated.content[0].text, /<skill_functions>/);

const document = { content: "Hello from TypeScript", filename: "typescript.pdf" };
const call = { skill: "convert-to-pdf", function: "convert", arguments: document };
const converted = await client.callTool({ name: "call", arguments: call });
assert.ok(!converted.isError, JSON.stringify(converted));
const file = await client.readResource({ uri: converted.content.at(-1).uri });
writeFileSync(output, Buffer.from(file.contents[0].blob, "base64"));

const [, picture] = (await client.callTool({ name: "read", arguments: { path: "chart.png" } })).content;
assert.deepEqual(picture, { type: "image", mimeType: "image/png", data: readFileSync("chart.png", "base64") });

process.stdout.write(`${client.getNegotiatedProtocolVersion()}\n`);
await client.close();
