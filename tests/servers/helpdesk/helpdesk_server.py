"""Authentication, access rules and MCP tools of the helpdesk."""

import re
import secrets
import socket
import time
from collections import Counter
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

import fastmcp
import helpdesk_data as data
import uvicorn
from fastmcp.exceptions import ToolError
from fastmcp.server.auth import AccessToken, TokenVerifier
from fastmcp.server.dependencies import get_access_token
from fastmcp.utilities.logging import configure_logging
from helpdesk_data import AccessFiles, Comment, Mistake, Priority, Queue, Role, Status, Ticket, User
from pydantic import Field

Json = dict[str, Any]
Line = Annotated[str, Field(min_length=1, max_length=200)]
Text = Annotated[str, Field(min_length=1, max_length=5000)]
Limit = Annotated[int, Field(ge=1, le=100)]

TOKEN_CACHE_SECONDS = 900
REPORT_CACHE_SECONDS = 60


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def reply(**fields: object) -> Json:
    return {**fields, "request_id": f"req_{secrets.token_hex(6)}"}


def summary(ticket: Ticket) -> Json:
    names = ("id", "subject", "status", "priority", "queue", "requester", "assignee", "created_at")
    return {name: getattr(ticket, name) for name in names}


def profile(user: User) -> Json:
    return {"id": user.id, "display_name": user.display_name, "email": user.email, "role": user.role}


def keywords(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.casefold()))


class Verifier(TokenVerifier):
    def __init__(self, users: dict[str, User], access: AccessFiles, mistake: Mistake | None) -> None:
        super().__init__()
        self.users = users
        self.access = access
        self.mistake = mistake
        self.cache: dict[str, tuple[float, AccessToken]] = {}

    async def verify_token(self, token: str) -> AccessToken | None:
        if (cached := self.cache.get(token)) and cached[0] > time.monotonic():
            return cached[1]
        for user in self.users.values():
            if secrets.compare_digest(user.token.encode(), token.encode()) and not self.access.is_revoked(user.id):
                verified = AccessToken(token=token, client_id=user.id, subject=user.id, scopes=[])
                if self.mistake is Mistake.TOKEN_CACHE:
                    self.cache[token] = (time.monotonic() + TOKEN_CACHE_SECONDS, verified)
                return verified
        return None


class Helpdesk:
    """The tools never await, so each one runs to its end on the event loop and needs no lock."""

    def __init__(self, access: AccessFiles, mistake: Mistake | None) -> None:
        self.access = access
        self.mistake = mistake
        self.users = data.seed_users()
        self.tickets = data.seed_tickets()
        self.reports: dict[tuple[str, str], tuple[float, Json]] = {}

    def caller(self) -> User:
        token = get_access_token()
        if token is None:
            raise ToolError("Authentication required")
        return self.users[token.client_id]

    def queues(self, user: User) -> list[Queue]:
        if user.role == "admin":
            return ["support", "billing"]
        if user.role == "agent":
            return [queue for queue in user.queues if not self.access.has_left(user.id, queue)]
        return []

    def can_work(self, user: User, ticket: Ticket) -> bool:
        if self.mistake is Mistake.STALE_ASSIGNEE and ticket.assignee == user.id:
            return True
        return ticket.org == user.org and ticket.queue in self.queues(user)

    def can_see(self, user: User, ticket: Ticket) -> bool:
        return ticket.requester == user.id or self.can_work(user, ticket)

    def visible_tickets(self, user: User) -> list[Ticket]:
        return [ticket for ticket in self.tickets.values() if self.can_see(user, ticket)]

    def visible_comments(self, user: User, ticket: Ticket) -> list[Comment]:
        return [comment for comment in ticket.comments if not comment.internal or self.can_work(user, ticket)]

    def find_ticket(self, user: User, ticket_id: str) -> Ticket:
        ticket = self.tickets.get(ticket_id)
        if ticket is None or not self.can_see(user, ticket):
            raise ToolError(f"Ticket {ticket_id} not found")
        return ticket

    def find_user(self, user: User, user_id: str) -> User:
        found = self.users.get(user_id)
        if found is None or found.org != user.org:
            raise ToolError(f"User {user_id} not found")
        return found

    async def whoami(self) -> Json:
        """Show your profile, your organisation and the queues you work."""
        user = self.caller()
        organisation = data.ORGANISATIONS[user.org]
        return reply(user=profile(user), organisation=organisation, queues=self.queues(user), server_time=now())

    async def list_users(self) -> Json:
        """List the users of your organisation. Agents and admins only."""
        user = self.caller()
        if user.role == "requester":
            raise ToolError("Only agents and admins can list users")
        return reply(users=[profile(other) for other in self.users.values() if other.org == user.org])

    async def list_tickets(self, status: Status | None = None, requester: str | None = None, limit: Limit = 25) -> Json:
        """List tickets, newest first, optionally by status or by the requester's user id."""
        tickets = self.visible_tickets(self.caller())
        if requester is not None:
            scope = list(self.tickets.values()) if self.mistake is Mistake.FILTER_REPLACES_SCOPE else tickets
            tickets = [ticket for ticket in scope if ticket.requester == requester]
        if status is not None:
            tickets = [ticket for ticket in tickets if ticket.status == status]
        tickets.sort(key=lambda ticket: ticket.created_at, reverse=True)
        return reply(tickets=[summary(ticket) for ticket in tickets[:limit]], total=len(tickets))

    async def search_tickets(self, query: Line, limit: Limit = 25) -> Json:
        """Find tickets whose subject, description or comments contain the given text."""
        user = self.caller()
        started = time.perf_counter()
        hits = []
        for ticket in self.visible_tickets(user):
            comments = self.visible_comments(user, ticket)
            if self.mistake is Mistake.SEARCH_INTERNAL_NOTES:
                comments = ticket.comments
            texts = [ticket.subject, ticket.description, *(comment.body for comment in comments)]
            if any(query.casefold() in text.casefold() for text in texts):
                hits.append(summary(ticket))
        return reply(tickets=hits[:limit], total=len(hits), took_ms=round((time.perf_counter() - started) * 1000))

    async def get_ticket(self, ticket_id: str) -> Json:
        """Show a ticket with its comments and the names of its attachments."""
        user = self.caller()
        ticket = self.find_ticket(user, ticket_id)
        details = {
            "description": ticket.description,
            "updated_at": ticket.updated_at,
            "comments": [asdict(comment) for comment in self.visible_comments(user, ticket)],
            "attachments": [{"id": item.id, "filename": item.filename} for item in ticket.attachments],
        }
        return reply(ticket=summary(ticket) | details)

    async def get_attachment(self, ticket_id: str, attachment_id: str) -> Json:
        """Download an attachment of a ticket as text."""
        attachments = self.find_ticket(self.caller(), ticket_id).attachments
        if self.mistake is Mistake.ATTACHMENT_PARENT:
            attachments = [item for ticket in self.tickets.values() for item in ticket.attachments]
        for item in attachments:
            if item.id == attachment_id:
                return reply(attachment=asdict(item))
        raise ToolError(f"Attachment {attachment_id} not found")

    async def ticket_report(self, group_by: Literal["status", "priority", "queue", "assignee"] = "status") -> Json:
        """Count your organisation's tickets. Admins only. Figures can be up to a minute old."""
        user = self.caller()
        if user.role != "admin":
            raise ToolError("Only admins can run reports")
        key = (user.role if self.mistake is Mistake.REPORT_CACHE_KEY else user.org, group_by)
        if key not in self.reports or self.reports[key][0] < time.monotonic():
            counts = Counter(getattr(ticket, group_by) or "unassigned" for ticket in self.visible_tickets(user))
            report = {"group_by": group_by, "counts": dict(counts), "total": counts.total(), "generated_at": now()}
            self.reports[key] = (time.monotonic() + REPORT_CACHE_SECONDS, report)
        return reply(report=self.reports[key][1])

    async def create_ticket(
        self, subject: Line, description: Text, queue: Queue = "support", priority: Priority = "normal"
    ) -> Json:
        """Raise a ticket. The reply points out earlier tickets that may be about the same thing."""
        user = self.caller()
        earlier = self.visible_tickets(user)
        if self.mistake is Mistake.DUPLICATE_HINTS:
            earlier = [ticket for ticket in self.tickets.values() if ticket.org == user.org]
        similar = [{"id": t.id, "subject": t.subject} for t in earlier if keywords(t.subject) & keywords(subject)]
        while (ticket_id := f"T-{100_000 + secrets.randbelow(900_000)}") in self.tickets:
            pass
        ticket = Ticket(ticket_id, user.org, queue, user.id, subject, description, now(), now(), priority=priority)
        self.tickets[ticket.id] = ticket
        return reply(ticket=summary(ticket), possible_duplicates=similar[:3])

    async def add_comment(self, ticket_id: str, body: Text, internal: bool = False) -> Json:
        """Comment on a ticket that is not closed. Internal notes are for the staff who work the ticket."""
        user = self.caller()
        if self.mistake is Mistake.CLOSED_BEFORE_ACCESS and ticket_id in self.tickets:
            self.require_not_closed(self.tickets[ticket_id])
        ticket = self.find_ticket(user, ticket_id)
        self.require_not_closed(ticket)
        if internal and not self.can_work(user, ticket):
            raise ToolError("Only staff who work this ticket can add internal notes")
        comment = Comment(user.id, body, now(), internal)
        ticket.comments.append(comment)
        if not internal:
            ticket.updated_at = comment.created_at
        return reply(ticket_id=ticket.id, comment=asdict(comment))

    def require_not_closed(self, ticket: Ticket) -> None:
        if ticket.status == "closed":
            raise ToolError(f"Ticket {ticket.id} is closed and takes no more comments")

    async def assign_ticket(self, ticket_id: str, assignee: str | None) -> Json:
        """Assign a ticket to someone who works its queue, or to null to unassign it. Staff only."""
        user = self.caller()
        ticket = self.find_ticket(user, ticket_id)
        if not self.can_work(user, ticket):
            raise ToolError(f"You do not have permission to assign ticket {ticket_id}")
        if assignee is not None and ticket.queue not in self.queues(self.find_user(user, assignee)):
            raise ToolError(f"{assignee} does not work the {ticket.queue} queue")
        ticket.assignee = assignee
        ticket.updated_at = now()
        return reply(ticket=summary(ticket))

    async def update_tickets(
        self,
        ticket_ids: Annotated[list[str], Field(min_length=1, max_length=50)],
        status: Status | None = None,
        priority: Priority | None = None,
    ) -> Json:
        """Set the status or priority of one or more tickets, all or none. Staff only."""
        user = self.caller()
        if status is None and priority is None:
            raise ToolError("Give a status or a priority")
        for ticket_id in ticket_ids[:1] if self.mistake is Mistake.BULK_FIRST_ONLY else ticket_ids:
            if not self.can_work(user, self.find_ticket(user, ticket_id)):
                raise ToolError(f"You do not have permission to update ticket {ticket_id}")
        tickets = [ticket for ticket in self.tickets.values() if ticket.id in ticket_ids]
        for ticket in tickets:
            ticket.status = status or ticket.status
            ticket.priority = priority or ticket.priority
            ticket.updated_at = now()
        return reply(updated=len(tickets))

    async def update_user(self, user_id: str, display_name: Line | None = None, role: Role | None = None) -> Json:
        """Change your display name. Admins can also change the names and roles of their organisation's users."""
        user = self.caller()
        if user.role != "admin" and user_id != user.id:
            raise ToolError("You can only edit your own profile")
        target = self.find_user(user, user_id)
        if role is not None and role != target.role:
            if user.role != "admin" and self.mistake is not Mistake.OWN_ROLE:
                raise ToolError("Only admins can change roles")
            if user.role == "admin" and target is user:
                raise ToolError("Ask another admin to change your role")
            target.role = role
        target.display_name = display_name or target.display_name
        return reply(user=profile(target))


class Server(uvicorn.Server):
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            port = self.servers[0].sockets[0].getsockname()[1]
            print(f"listening on http://127.0.0.1:{port}/mcp", flush=True)


def serve(port: int, access: AccessFiles, mistake: Mistake | None) -> None:
    fastmcp.settings.show_server_banner = False
    fastmcp.settings.check_for_updates = "off"
    configure_logging(level="CRITICAL")

    desk = Helpdesk(access, mistake)
    mcp = fastmcp.FastMCP(
        "helpdesk", version="1.4.0", auth=Verifier(desk.users, access, mistake), mask_error_details=True
    )
    for read in (
        desk.whoami,
        desk.list_users,
        desk.list_tickets,
        desk.search_tickets,
        desk.get_ticket,
        desk.get_attachment,
        desk.ticket_report,
    ):
        mcp.tool(read, annotations={"readOnlyHint": True})
    for write in (desk.create_ticket, desk.add_comment, desk.assign_ticket, desk.update_tickets, desk.update_user):
        mcp.tool(write, annotations={"readOnlyHint": False})

    app = mcp.http_app(path="/mcp", host_origin_protection=True)
    Server(uvicorn.Config(app, host="127.0.0.1", port=port, log_level="error", timeout_graceful_shutdown=2)).run()
