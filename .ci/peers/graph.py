"""The graphs that the LangGraph peer serves."""

from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import interrupt

from scripted_model import ScriptedModel, add


async def think(state):
    return {"messages": [await ScriptedModel().ainvoke(state["messages"])]}


def ask_first(state):
    return {"messages": [{"role": "assistant", "content": "You said " + interrupt("Shall I go on?")}]}


def greet(state, config):
    return {"messages": [{"role": "assistant", "content": config["configurable"].get("greeting", "Hello")}]}


def single(node):
    return StateGraph(MessagesState).add_node("only", node).add_edge(START, "only").compile()


agent = (
    StateGraph(MessagesState)
    .add_node("think", think)
    .add_node("tools", ToolNode([add]))
    .add_edge(START, "think")
    .add_conditional_edges("think", tools_condition)
    .add_edge("tools", "think")
    .compile()
)
nested = single(agent)
careful = single(ask_first)
greeter = single(greet)
