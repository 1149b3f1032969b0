"""A LangChain chat model that needs no key, for the Langflow and LangGraph peers.

The last user message picks the reply:

    add A B    calls the tool `add`, then gives its result
    slow FILE  streams for a minute, and appends to FILE at each word
    fail       raises
    else       lists every user message that the agent remembers
"""

import asyncio
import json
import uuid

from langchain_core.language_models import BaseChatModel
from langchain_core.language_models.chat_models import agenerate_from_stream
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_core.tools import tool


@tool
def add(a: int, b: int) -> str:
    """Add two numbers."""
    return str(a + b)


def chunk(content="", **fields):
    return ChatGenerationChunk(message=AIMessageChunk(content=content, **fields))


class ScriptedModel(BaseChatModel):
    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        return asyncio.run(self._agenerate(messages))

    async def _agenerate(self, messages, stop=None, run_manager=None, **options):
        return await agenerate_from_stream(self._astream(messages))

    async def _astream(self, messages, stop=None, run_manager=None, **options):
        heard = [str(message.text) for message in messages if message.type == "human"]
        command, *arguments = heard[-1].split()
        if messages[-1].type == "tool":
            answer = f"The tool says {messages[-1].text}"
        elif command == "add":
            yield chunk("Let me add.")
            text = json.dumps(dict(zip("ab", arguments)))
            yield chunk(tool_call_chunks=[{"index": 0, "id": f"call_{uuid.uuid4().hex[:8]}", "name": "add", "args": text[:5]}])
            yield chunk(tool_call_chunks=[{"index": 0, "args": text[5:]}])
            return
        elif command == "slow":
            for _ in range(600):
                with open(arguments[0], "a") as file:
                    file.write(".")
                yield chunk("tick ")
                await asyncio.sleep(0.1)
            return
        elif command == "fail":
            raise ValueError("the model broke")
        else:
            answer = "Heard: " + " / ".join(heard)
        first, rest = answer.split(" ", 1)
        yield chunk(first + " ")
        yield chunk(rest, usage_metadata={"input_tokens": 11, "output_tokens": 5, "total_tokens": 16})
