"""Searches, reads and lists with the official Python client, and prints what it got.

Usage: python_client.py QUERY (URL | COMMAND...), with the key in SCOPEWELL_KEY.
"""

import asyncio
import json
import os
import sys
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextResourceContents


async def browse(client: Client, query: str) -> dict[str, Any]:
    async def call(tool: str, **arguments: str) -> Any:
        return (await client.call_tool(tool, arguments)).structured_content

    tools = await client.list_tools()
    hit = (await call("search_pages", query=query))["results"][0]
    resource = (await client.read_resource(hit["uri"])).contents[0]
    templates = await client.list_resource_templates()
    resources: list[str] = []
    cursor = None
    while True:
        listed = await client.list_resources(cursor=cursor)
        resources += [entry.uri for entry in listed.resources]
        if not (cursor := listed.next_cursor):
            break
    return {
        "revision": client.protocol_version,
        "tools": [tool.name for tool in tools.tools],
        "hit": hit["uri"],
        "text": (await call("get_page", uri=hit["uri"]))["text"],
        "resource": resource.text if isinstance(resource, TextResourceContents) else None,
        "projects": (await call("list_projects"))["projects"],
        "pages": len((await call("list_pages", project=hit["project"]))["pages"]),
        "resources": len(set(resources)),
        "templates": len(templates.resource_templates),
        "missIsError": (await client.call_tool("get_page", {"uri": hit["uri"] + "-gone"})).is_error,
    }


async def main(query: str, target: str, *arguments: str) -> None:
    headers = {"Authorization": f"Bearer {os.environ['SCOPEWELL_KEY']}"}
    async with httpx2.AsyncClient(headers=headers, trust_env=False) as http:
        if target.startswith("http://"):
            client = Client(streamable_http_client(target, http_client=http))
        else:
            client = Client(StdioServerParameters(command=target, args=list(arguments), env=dict(os.environ)))
        async with client:
            print(json.dumps(await browse(client, query)))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
