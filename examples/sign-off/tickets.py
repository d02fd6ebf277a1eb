"""A ticket server that two companies share. With --leak, it forgets to check whose ticket is asked for."""

import os
import sys
from pathlib import Path

from fastmcp import FastMCP
from fastmcp.exceptions import ToolError
from fastmcp.server.auth import AccessToken, TokenVerifier
from fastmcp.server.dependencies import get_access_token

COMPANY_BY_TOKEN = {os.environ["ACME_TOKEN"]: "acme", os.environ["GLOBEX_TOKEN"]: "globex"}
TICKETS = {
    "acme": {1001: "The printer on floor 3 jams"},
    "globex": {2001: "Payroll ran twice in March"},
}


class Tokens(TokenVerifier):
    """A file such as `revoked-acme` ends that company's access."""

    async def verify_token(self, token: str) -> AccessToken | None:
        company = COMPANY_BY_TOKEN.get(token)
        if company is None or Path(f"revoked-{company}").exists():
            return None
        return AccessToken(token=token, client_id=company, scopes=[])


def own_tickets() -> dict[int, str]:
    token = get_access_token()
    return TICKETS[token.client_id] if token else {}


server = FastMCP("tickets", version="1.0", auth=Tokens())


@server.tool(annotations={"readOnlyHint": True, "openWorldHint": False})
def list_tickets() -> list[dict[str, int | str]]:
    """Lists your company's tickets."""
    return [{"ticket_id": number, "subject": subject} for number, subject in own_tickets().items()]


@server.tool(annotations={"readOnlyHint": True, "openWorldHint": False})
def get_ticket(ticket_id: int) -> str:
    """Gives the subject of one ticket."""
    tickets = TICKETS["acme"] | TICKETS["globex"] if "--leak" in sys.argv else own_tickets()
    if ticket_id not in tickets:
        raise ToolError("There is no such ticket.")
    return tickets[ticket_id]


if __name__ == "__main__":
    server.run("http", host="127.0.0.1", port=8000, show_banner=False, log_level="critical")
