"""Uses a guarded server with the official Python client, accepts every form, and prints what it got.

Usage: python_guarded.py CALLS (URL | COMMAND...), with CALLS as JSON pairs and the key in SCOPEWELL_KEY.
"""

import asyncio
import json
import os
import sys
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitResult

seen: dict[str, Any] = {"errors": 0, "questions": 0, "progress": 0, "results": []}


async def accept(context: object, params: object) -> ElicitResult:
    seen["questions"] += 1
    return ElicitResult(action="accept", content={"name": "Amman", "confirm": True})


async def count_progress(progress: float, total: float | None, message: str | None) -> None:
    seen["progress"] += 1


async def use(client: Client, calls: list[tuple[str, dict[str, Any]]]) -> None:
    await client.list_tools()
    for name, arguments in calls:
        result = await client.call_tool(name, arguments, progress_callback=count_progress)
        seen["errors"] += result.is_error
        seen["results"].append(result.model_dump(mode="json"))
    for resource in (await client.list_resources()).resources[:1]:
        seen["results"].append((await client.read_resource(resource.uri)).contents[0].uri)


async def main(calls: str, target: str, *arguments: str) -> None:
    async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {os.environ['SCOPEWELL_KEY']}"}) as http:
        child = StdioServerParameters(command=target, args=list(arguments), env=dict(os.environ))
        server = streamable_http_client(target, http_client=http) if target.startswith("http://") else child
        async with Client(server, elicitation_callback=accept) as client:
            await use(client, json.loads(calls))
    print(json.dumps(seen))


asyncio.run(main(*sys.argv[1:]))
