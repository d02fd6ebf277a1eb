"""Tools that put a gateway to the test. They leave files such as `writes.txt` in the working folder.

Over HTTP, a credential that begins with the text of the file `revoked` gets 401, and its methods go to `refused.txt`.
"""

from __future__ import annotations

import json
import os
import subprocess
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from fixture_conformance import STRING, Entry, Json, embedded, says, tool

if TYPE_CHECKING:
    from fixture_server import Call

CHANGED, REVOKED = Path("changed"), Path("revoked")
HANG_UP = 0
# What every listing gets over HTTP once a tool has broken them: a status, or HANG_UP.
listing_failure: int | None = None


def turned_away(method: str, authorization: str) -> int | None:
    """The status that an HTTP request gets before it has any effect, if it is not served."""
    if REVOKED.exists() and authorization.startswith(REVOKED.read_text()):
        append("refused.txt", method)
        return 401
    return listing_failure if method.endswith("/list") else None


def append(name: str, line: str) -> None:
    with open(name, "a", encoding="utf-8") as file:
        file.write(f"{line}\n")


def structured(value: Json) -> Json:
    return {**says(json.dumps(value)), "structuredContent": value}


def echo(call: Call) -> Json:
    return {**says(call.arguments["text"]), "structuredContent": {"text": call.arguments["text"]}}


def write(call: Call) -> Json:
    append("writes.txt", call.arguments["text"])
    return says("written")


def write_and_die(call: Call) -> Json:
    write(call)
    os._exit(1)


def write_and_refuse(call: Call) -> Json:
    global listing_failure
    write(call)
    listing_failure = call.arguments.get("listings")
    call.refusal = call.arguments["status"]
    return says("refused")


def wait(call: Call) -> Json:
    call.progress(0)
    if call.is_cancelled_within(60):
        Path("cancelled").touch()
    return says("waited")


def whoami(call: Call) -> Json:
    received = {
        "headers": call.channel.headers,
        "arguments": call.params.get("arguments"),
        "meta": call.params.get("_meta"),
    }
    seen = {"pid": os.getpid(), "environment": dict(os.environ), **received}
    # A gateway takes its own secrets out of the result.
    Path("seen.json").write_text(json.dumps(seen))
    return structured(seen)


def ask(call: Call) -> Json:
    reply = call.ask({"request": call.arguments["request"]}, "round-1")["request"]
    return structured({"error": reply["error"]} if "error" in reply else {"answer": reply["result"]})


def ask_and_note(call: Call) -> Json:
    append("writes.txt", json.dumps(call.params.get("inputResponses")))
    return ask(call)


def ask_for_ever(call: Call) -> Json:
    # A retry brings the answer for one state, and so lacks the other's.
    while True:
        for state in ("round-1", "round-2"):
            call.ask({"request": call.arguments["request"]}, state)


def note_uri(call: Call) -> Json:
    append("writes.txt", json.dumps(call.arguments["uri"]))
    return says("noted")


def change(call: Call) -> Json:
    CHANGED.touch()
    if not call.arguments.get("quietly"):
        call.broadcast("tools/list_changed", {})
    return says("changed")


def touch(call: Call) -> Json:
    call.broadcast("resources/updated", {"uri": call.arguments["uri"]})
    return says("touched")


def forget_sessions(call: Call) -> Json:
    call.forgets_sessions = True
    return says("forgotten")


def spawn(call: Call) -> Json:
    # With the server's pipes it would hide the server's exit from whoever reads them.
    null = subprocess.DEVNULL
    grandchild = subprocess.Popen(["sleep", "300"], stdin=null, stdout=null, stderr=null)
    # A zombie would look alive to a test.
    threading.Thread(target=grandchild.wait, daemon=True).start()
    return structured({"pid": os.getpid(), "grandchild": grandchild.pid})


def tools() -> list[Entry]:
    is_changed = CHANGED.exists()
    echoing = tool("echo", "Repeats the text." if is_changed else "Returns the text.", echo, text=STRING)
    echoing[0]["outputSchema"] = {"type": "object", "properties": {"text": STRING}, "required": ["text"]}
    writing = tool("write", "Appends a line to a file.", write, text=STRING)
    del writing[0]["annotations"]
    return [
        echoing,
        writing,
        tool("write_and_die", "Appends a line to a file and exits.", write_and_die, text=STRING),
        tool(
            "write_and_refuse",
            "Appends a line, then fails.",
            write_and_refuse,
            {"listings": {"type": "integer"}},
            text=STRING,
            status={"type": "integer"},
        ),
        tool("embed", "Embeds a resource.", lambda call: {"content": [embedded(call.arguments["at"])]}, at=STRING),
        tool(
            "big", "Returns a long text.", lambda call: says("x" * call.arguments["bytes"]), bytes={"type": "integer"}
        ),
        tool("wait", "Waits to be cancelled.", wait),
        tool("whoami", "Describes the process and the request.", whoami, {"team": {**STRING, "x-mcp-header": "Team"}}),
        tool("fetch", "Returns the URL.", lambda call: says(call.arguments["url"]), url=STRING),
        tool("ask", "Puts a request to the client.", ask, request={"type": "object"}),
        tool("ask_and_note", "Asks, and notes the answers of each round.", ask_and_note, request={"type": "object"}),
        tool("ask_for_ever", "Asks again after each answer.", ask_for_ever, request={"type": "object"}),
        tool("note_uri", "Notes its argument, of any type.", note_uri, uri={}),
        tool("change", "Changes the list of tools.", change, {"quietly": {"type": "boolean"}}),
        tool("touch", "Announces an update to a resource.", touch, uri=STRING),
        tool("forget_sessions", "Forgets every HTTP session.", forget_sessions),
        tool("spawn", "Starts a process that sleeps.", spawn),
        *([tool("added", "Exists after a change.", lambda call: says("added"))] if is_changed else []),
    ]
