"""The openai and anthropic clients, with a key that the script never sees."""

import asyncio
import os

import anthropic
import openai

settings = {"base_url": os.environ["SERVER"], "api_key": os.environ["KEY"], "max_retries": 0}
print("real-key" in settings["api_key"])
for client in (openai.OpenAI(**settings), anthropic.Anthropic(**settings)):
    print(client.models.with_raw_response.list().status_code)
print(asyncio.run(openai.AsyncOpenAI(**settings).models.with_raw_response.list()).status_code)
