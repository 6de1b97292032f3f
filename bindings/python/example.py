"""An agent on the OpenAI Agents SDK, whose tools are the sandbox. It takes any Chat Completions server.

OPENAI_BASE_URL=http://localhost:11434/v1 MODEL=NAME python example.py SKILLS "Turn Hello World into a PDF"
"""

import os
import sys

import wasm_skill
from agents import Agent, FunctionTool, OpenAIChatCompletionsModel, Runner, set_tracing_disabled
from openai import AsyncOpenAI


def for_agent(tools: wasm_skill.Tools, tool: wasm_skill.ToolDefinition) -> FunctionTool:
    async def invoke(_context: object, arguments: str) -> str:
        return (await tools.call_async(tool.name, arguments)).text

    return FunctionTool(tool.name, tool.description, tool.input_schema, invoke, strict_json_schema=False)


skills, prompt = sys.argv[1:]
set_tracing_disabled(True)
model = OpenAIChatCompletionsModel(os.environ["MODEL"], AsyncOpenAI(api_key=os.environ.get("OPENAI_API_KEY", "none")))

# As one run, all that the model does is one step for `session.undo()`.
with wasm_skill.Host(skills=[skills]).session(".") as session, session.run(prompt):
    tools = session.tools()
    agent = Agent("assistant", instructions=tools.instructions, model=model)
    agent.tools.extend(for_agent(tools, tool) for tool in tools.definitions)
    print(Runner.run_sync(agent, prompt, max_turns=20).final_output)
