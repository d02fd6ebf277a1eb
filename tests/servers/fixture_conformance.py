"""The tools, resources and prompts that the official conformance suite expects of a server."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fixture_server import Call

Json = dict[str, Any]
Run = Callable[["Call"], Json]
Entry = tuple[Json, Run]

STRING = {"type": "string"}
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
WAV = "UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQIAAACAgA=="
IMAGE = {"type": "image", "data": PNG, "mimeType": "image/png"}
AUDIO = {"type": "audio", "data": WAV, "mimeType": "audio/wav"}


class Refused(Exception):
    def __init__(self, code: int, message: str, data: Json | None = None) -> None:
        self.error: Json = {"code": code, "message": message, **({"data": data} if data else {})}


def text(words: str) -> Json:
    return {"type": "text", "text": words}


def says(words: str) -> Json:
    return {"content": [text(words)]}


def tool(name: str, description: str, run: Run, optional: Json | None = None, **required: Json) -> Entry:
    schema = {"type": "object", "properties": required | (optional or {}), "required": [*required]}
    return {"name": name, "description": description, "inputSchema": schema, "annotations": {"readOnlyHint": True}}, run


def prompt(name: str, description: str, blocks: Callable[[Call], list[Json]], *required: str) -> Entry:
    arguments = [{"name": argument, "required": True} for argument in required]
    listed = {"name": name, "description": description, "arguments": arguments}
    return listed, lambda call: {"messages": [{"role": "user", "content": block} for block in blocks(call)]}


def embedded(uri: str) -> Json:
    return {"type": "resource", "resource": {"uri": uri, "mimeType": "text/plain", "text": "Embedded text."}}


def form(message: str, **fields: Json) -> Json:
    schema = {"type": "object", "properties": fields, "required": [*fields]}
    return {"method": "elicitation/create", "params": {"message": message, "requestedSchema": schema}}


def sample(words: str) -> Json:
    params = {"messages": [{"role": "user", "content": text(words)}], "maxTokens": 100}
    return {"method": "sampling/createMessage", "params": params}


def capability(request: Json) -> str:
    return str(request["method"]).split("/")[0]


def asks(call: Call, state: str | None = None, **requests: Json) -> Json:
    if missing := {capability(request) for request in requests.values()} - {*call.capabilities}:
        code = -32021 if call.is_modern else -32600
        raise Refused(code, "The client lacks a capability", {"requiredCapabilities": {name: {} for name in missing}})
    answers = call.ask(requests, state)
    failed = any("error" in answer for answer in answers.values())
    return {**says(f"{'state-ok ' if state else ''}{json.dumps(answers)}"), "isError": failed}


def asking(name: str, state: str | None = None, **requests: Json) -> Entry:
    return tool(f"test_{name}", "Asks the client for input.", lambda call: asks(call, state, **requests))


def returning(name: str, *blocks: Json, **more: Any) -> Entry:
    return tool(f"test_{name}", "Returns fixed content.", lambda call: {"content": blocks, **more})


def in_steps(call: Call, report: Callable[[int], None]) -> Json:
    for percent in (0, 50, 100):
        report(percent)
        time.sleep(0.05)
    return says("done")


def logs(call: Call) -> Json:
    return in_steps(call, lambda percent: call.log(f"{percent}% done"))


def samples(call: Call) -> Json:
    return asks(call, reply=sample(call.arguments["prompt"]))


def elicits(call: Call) -> Json:
    return asks(call, user=form(call.arguments["message"], username=STRING, email=STRING))


def asks_twice(call: Call) -> Json:
    if call.params.get("requestState") != "round-2":
        asks(call, "round-1", step1=NAME)
    return asks(call, "round-2", step2=form("Which colour do you like?", color=STRING))


def asks_what_it_can(call: Call) -> Json:
    return asks(call, **{key: request for key, request in EVERY.items() if capability(request) in call.capabilities})


def announces(call: Call) -> Json:
    call.broadcast("tools/list_changed", {})
    return says("announced")


def read(call: Call) -> Json:
    uri = call.params["uri"]
    if found := re.fullmatch(r"test://template/([^/]+)/data", uri):
        return {"contents": [{"uri": uri, "mimeType": "application/json", "text": json.dumps({"id": found[1]})}]}
    if uri not in CONTENTS:
        raise Refused(-32602 if call.is_modern else -32002, "Resource not found", {"uri": uri})
    return {"contents": [{"uri": uri, **CONTENTS[uri]}]}


NAME = form("What is your name?", name=STRING)
CONFIRM = form("Go ahead?", ok={"type": "boolean"})
EVERY: Json = {
    "user_name": NAME,
    "greeting": sample("Say hello."),
    "client_roots": {"method": "roots/list", "params": {}},
}
OPTIONS = {**STRING, "enum": ["option1", "option2", "option3"]}
TITLED = [{"const": f"value{number}", "title": f"Choice {number}"} for number in (1, 2, 3)]
DEFAULTS = form(
    "Check these values.",
    name={**STRING, "default": "John Doe"},
    age={"type": "integer", "default": 30},
    score={"type": "number", "default": 95.5},
    status={**STRING, "enum": ["active", "inactive", "pending"], "default": "active"},
    verified={"type": "boolean", "default": True},
)
ENUMS = form(
    "Choose from each list.",
    untitledSingle=OPTIONS,
    titledSingle={**STRING, "oneOf": TITLED},
    legacyEnum={**STRING, "enum": ["opt1", "opt2", "opt3"], "enumNames": ["One", "Two", "Three"]},
    untitledMulti={"type": "array", "items": OPTIONS},
    titledMulti={"type": "array", "items": {"anyOf": TITLED}},
)
TOOLS = [
    returning("simple_text", text("Plain text.")),
    returning("image_content", IMAGE),
    returning("audio_content", AUDIO),
    returning("embedded_resource", embedded("test://embedded-resource")),
    returning("multiple_content_types", text("Three kinds."), IMAGE, embedded("test://mixed-content-resource")),
    returning("error_handling", text("This tool always fails."), isError=True),
    tool("test_tool_with_logging", "Logs three messages.", logs),
    tool("test_logging_tool", "Logs three messages.", logs),
    tool("test_tool_with_progress", "Reports progress three times.", lambda call: in_steps(call, call.progress)),
    tool("test_trigger_tool_change", "Announces a change to the tools, but makes none.", announces),
    tool("test_sampling", "Asks the client for a sample.", samples, prompt=STRING),
    tool("test_elicitation", "Asks the user for a name and an address.", elicits, message=STRING),
    tool("test_input_required_result_multi_round", "Asks two questions in turn.", asks_twice),
    tool("test_input_required_result_capabilities", "Asks for what the client can give.", asks_what_it_can),
    asking("elicitation_sep1034_defaults", values=DEFAULTS),
    asking("elicitation_sep1330_enums", choices=ENUMS),
    asking("missing_capability", greeting=EVERY["greeting"]),
    asking("streaming_elicitation", user_name=NAME),
    asking("input_required_result_elicitation", user_name=NAME),
    asking("input_required_result_sampling", capital_question=sample("What is the capital of France?")),
    asking("input_required_result_list_roots", client_roots=EVERY["client_roots"]),
    asking("input_required_result_request_state", "round-1", confirm=CONFIRM),
    asking("input_required_result_tampered_state", "round-1", confirm=CONFIRM),
    asking("input_required_result_multiple_inputs", "round-1", **EVERY),
]
CONTEXT = form("What is the context?", context=STRING)
PROMPTS = [
    prompt("test_simple_prompt", "Has text.", lambda call: [text("A plain prompt.")]),
    prompt("test_prompt_with_arguments", "Has arguments.", lambda call: [text(str(call.arguments))], "arg1", "arg2"),
    prompt("test_prompt_with_image", "Has an image.", lambda call: [IMAGE, text("Describe the image.")]),
    prompt(
        "test_input_required_result_prompt", "Asks first.", lambda call: asks(call, user_context=CONTEXT)["content"]
    ),
    prompt(
        "test_prompt_with_embedded_resource",
        "Has a resource.",
        lambda call: [embedded(call.arguments["resourceUri"]), text("Summarise the resource.")],
        "resourceUri",
    ),
]
CONTENTS = {
    "test://static-text": {"mimeType": "text/plain", "text": "Static text."},
    "test://static-binary": {"mimeType": "image/png", "blob": PNG},
    "test://watched-resource": {"mimeType": "text/plain", "text": "Watched text."},
    # Listed so that a gateway may pass on the results that embed them.
    **{
        f"test://{name}-resource": {"mimeType": "text/plain", "text": "Embedded text."}
        for name in ("embedded", "mixed-content", "example")
    },
}
RESOURCES = [
    {"uri": uri, "name": uri.removeprefix("test://"), "description": "Fixed content.", "mimeType": content["mimeType"]}
    for uri, content in CONTENTS.items()
]
TEMPLATES = [{"uriTemplate": "test://template/{id}/data", "name": "template", "description": "Holds its own ID."}]
