// An agent on the Vercel AI SDK, whose tools are the sandbox. It takes any Chat Completions server.
//
//   OPENAI_BASE_URL=http://localhost:11434/v1 MODEL=NAME node example.mjs SKILLS "Turn Hello World into a PDF"

import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, jsonSchema, stepCountIs, tool } from "ai";
import { Host } from "wasm-skill";

const [skills, prompt] = process.argv.slice(2);
const { OPENAI_BASE_URL: baseURL, OPENAI_API_KEY: apiKey, MODEL } = process.env;

const session = await new Host({ skills: [skills] }).session(".");
const sandbox = await session.tools();

const tools = {};
for (const { name, description, inputSchema } of sandbox.definitions) {
  const execute = async (input, { abortSignal }) => (await sandbox.call(name, input, { signal: abortSignal })).text;
  tools[name] = tool({ description, inputSchema: jsonSchema(inputSchema), execute });
}

const model = createOpenAICompatible({ name: "server", baseURL, apiKey })(MODEL);
// As one run, all that the model does is one step for `session.undo()`.
const { text } = await session.run(prompt, () =>
  generateText({ model, system: sandbox.instructions, prompt, tools, stopWhen: stepCountIs(20) }),
);
console.log(text);
