"""Writes the flows that the Langflow peer serves into the folder given.

They are built from the installed components, because a saved flow holds a copy
of each component's code and goes stale with the next release.
"""

import json
import sys
import uuid
from pathlib import Path

from lfx.components.input_output import ChatInput, ChatOutput
from lfx.components.models_and_agents import AgentComponent
from lfx.custom.custom_component.component import Component
from lfx.custom.utils import build_custom_component_template
from lfx.graph import Graph

SCRIPT = '''
from lfx.custom.custom_component.component import Component
from lfx.field_typing import LanguageModel, Tool
from lfx.io import Output
from scripted_model import ScriptedModel, add


class Script(Component):
    display_name = "Script"
    outputs = [Output(name="model", method="build_model"), Output(name="tool", method="build_tool")]

    def build_model(self) -> LanguageModel:
        return ScriptedModel()

    def build_tool(self) -> Tool:
        return add
'''


def script():
    _, component = build_custom_component_template(Component(_code=SCRIPT))
    return type(component)(_code=SCRIPT)


def save(name, start, end):
    flow = Graph(start, end).dump(name=name, endpoint_name=name)
    flow["id"] = str(uuid.uuid5(uuid.NAMESPACE_URL, name))
    Path(sys.argv[1], name + ".json").write_text(json.dumps(flow, default=str))


question = ChatInput()
save("echo", question, ChatOutput().set(input_value=question.message_response))

question = ChatInput()
agent = AgentComponent().set(
    input_value=question.message_response,
    model=script().build_model,
    tools=[script().build_tool],
    add_current_date_tool=False,
)
save("agent", question, ChatOutput().set(input_value=agent.message_response))
