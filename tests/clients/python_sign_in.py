"""Signs in by the authorization-code flow with the official Python client, and prints the URIs that a search finds.

Usage: python_sign_in.py URL QUERY
"""

import asyncio
import json
import sys
from urllib.parse import parse_qsl, urlsplit

import httpx2
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientInformationFull, OAuthClientMetadata, OAuthToken

# Nothing listens here: the browser below stops when it is sent to this address.
CALLBACK = "http://127.0.0.1:9/callback"


class Memory:
    tokens: OAuthToken | None = None
    client: OAuthClientInformationFull | None = None

    async def get_tokens(self) -> OAuthToken | None:
        return self.tokens

    async def set_tokens(self, tokens: OAuthToken) -> None:
        self.tokens = tokens

    async def get_client_info(self) -> OAuthClientInformationFull | None:
        return self.client

    async def set_client_info(self, client_info: OAuthClientInformationFull) -> None:
        self.client = client_info


async def main(url: str, query: str) -> None:
    answer: dict[str, str] = {}

    async def browse(address: str) -> None:
        async with httpx2.AsyncClient(trust_env=False) as browser:
            while not address.startswith(CALLBACK):
                response = await browser.get(address)
                address = str(response.url.join(response.headers["location"]))
        answer.update(parse_qsl(urlsplit(address).query))

    async def callback() -> AuthorizationCodeResult:
        return AuthorizationCodeResult.model_validate(answer)

    metadata = OAuthClientMetadata.model_validate({"redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none"})
    auth = OAuthClientProvider(url, metadata, Memory(), browse, callback)
    async with (
        httpx2.AsyncClient(auth=auth, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        found = await client.call_tool("search_pages", {"query": query})
        print(json.dumps([hit["uri"] for hit in found.structured_content["results"]]))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
