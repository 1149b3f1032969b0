"""An MCP server on the official Python SDK. With a port, it serves streamable HTTP."""
import sys
from typing import Annotated

from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from pydantic import BaseModel

server = MCPServer("pumps", instructions="Reads the pumps.")


class Reading(BaseModel):
    pump: str
    flow: float


class Operator(BaseModel):
    name: str


@server.tool()
async def read_flow(pump: str, ctx: Context) -> Reading:
    """Reads a pump's flow."""
    await ctx.report_progress(1, 2, "reading")
    return Reading(pump=pump, flow=41.5)


def ask_operator() -> Elicit[Operator]:
    return Elicit("Who is stopping it?", Operator)


@server.tool()
def stop(pump: str, operator: Annotated[Operator, Resolve(ask_operator)]) -> str:
    """Stops a pump, once the user has given their name."""
    return f"{operator.name} stopped {pump}"


@server.resource("pumps://{pump}/manual")
def manual(pump: str) -> str:
    return f"Keep {pump} wet."


@server.prompt()
def diagnose(pump: str) -> str:
    return f"Why is {pump} alarming?"


if len(sys.argv) > 1:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
