"""What the desk server offers: two tenants' tickets, through tools and a prompt."""

import base64
import hashlib
import json
import secrets
import time
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

TEXT: Json = {"type": "string"}
NUMBER: Json = {"type": "integer"}
# Each tool's required arguments, its optional ones, and whether it only reads.
TOOLS: dict[str, tuple[Json, Json, bool]] = {
    "list_tickets": ({}, {"org": TEXT, "cursor": TEXT, "limit": NUMBER, "archived": {"type": "boolean"}}, True),
    "get_ticket": ({"ticket_id": TEXT}, {"raw": {"type": "boolean"}}, True),
    "get_comments": ({"ticket_id": TEXT}, {}, True),
    "search_tickets": ({"query": TEXT}, {}, True),
    "get_stats": ({}, {}, True),
    "get_export": ({"export_id": NUMBER}, {}, True),
    "start_export": ({}, {}, False),
    "create_ticket": ({"title": TEXT}, {"idempotency_key": TEXT}, False),
    "link_tickets": ({"ticket_id": TEXT, "others": {"type": "array", "items": TEXT}}, {}, False),
    "rename_ticket": ({"ticket_id": TEXT, "title": TEXT}, {}, False),
}


class Refused(Exception):
    pass


@dataclass
class Ticket:
    id: str
    tenant: str
    title: str
    comments: list[str] = field(default_factory=list)
    archived: bool = False

    @property
    def minutes(self) -> int:
        return 11111 + int(hashlib.sha256(f"{self.tenant}{self.id}".encode()).hexdigest(), 16) % 8000 * 10

    def row(self) -> Json:
        return {"id": self.id, "title": self.title}


def seed(has_own_numbers: bool) -> list[Ticket]:
    return [
        Ticket("T-101", "north", "Boiler whistles overnight", ["ok"]),
        Ticket("T-102", "north", "تعطل المصعد الشرقي مجددا", ["Engineer visits on Thursday morning"]),
        Ticket("T-103", "north", "Canteen menu misprinted", archived=True),
        Ticket(
            "T-101" if has_own_numbers else "T-201", "south", "Forklift battery swelling", ["Supplier blames frost"]
        ),
        Ticket("T-202", "south", "Payroll export truncated"),
        Ticket("T-203", "south", "Gate camera points skyward", archived=True),
        Ticket("T-204", "south", "Loading dock lamp flickers"),
    ]


class Desk:
    def __init__(self, flaws: set[str]) -> None:
        self.flaws = flaws
        self.tickets = seed("own-numbers" in flaws)
        for ticket in self.tickets:
            ticket.id += "-4195-B448-797616E091AD" if "long-ids" in flaws else ""
        self.cache: dict[str, Ticket] = {}
        self.exports: list[str] = []
        self.created: dict[tuple[str, str], Ticket] = {}
        self.tenant = ""

    def call(self, tenant: str, is_guest: bool, name: str, arguments: Json, log: list[str]) -> Json:
        required, optional, only_reads = TOOLS[name]
        for key, schema in {**required, **optional}.items():
            kind = {"string": str, "integer": int, "boolean": bool, "array": list}[schema["type"]]
            if not isinstance(arguments.get(key, None if key in required else kind()), kind):
                raise Refused(f"Invalid {key}: {arguments.get(key)!r}")
            if "maximum" in schema and arguments[key] > schema["maximum"]:
                raise Refused(f"{key} is out of range")
        if is_guest and not only_reads and "guest-writes" not in self.flaws:
            raise Refused("Only staff can change things")
        if "tenant-in-a-global" in self.flaws and name == "list_tickets":
            self.tenant = tenant
            time.sleep(0.02)
            tenant = self.tenant
        reply = self.run(tenant, name, arguments, log)
        if name == "get_ticket" and (tenant, reply["ticket"]["id"]) == ("north", "T-101"):
            is_raw = arguments.get("raw", False)
            if not is_guest or (is_raw and "raw-form-has-the-cost" in self.flaws):
                reply["cost"] = 94500 if is_raw else "94,500"
        return reply

    def run(self, tenant: str, name: str, arguments: Json, log: list[str]) -> Json:
        match name:
            case "list_tickets":
                return self.listed(tenant, arguments)
            case "get_ticket":
                ticket = self.find(tenant, arguments["ticket_id"], log)
                related = [other for other in self.owned(tenant, "related-titles") if other is not ticket]
                return {
                    "ticket": ticket.row(),
                    "minutes": ticket.minutes,
                    "related": [one.title for one in related[:2]],
                }
            case "get_comments":
                found = [own for own in self.owned(tenant, "comments-unchecked") if own.id == arguments["ticket_id"]]
                return {"comments": found[0].comments if found else []}
            case "search_tickets":
                hits = [ticket for ticket in self.tickets if arguments["query"].lower() in ticket.title.lower()]
                rows = [ticket.row() for ticket in hits if ticket.tenant == tenant]
                return {"tickets": rows, "total": len(hits if "search-counts-all" in self.flaws else rows)}
            case "get_stats":
                return self.stats(tenant)
            case "start_export":
                self.exports.append(tenant)
                return {"export_id": len(self.exports)}
            case "get_export":
                owners = self.exports[arguments["export_id"] - 1 :][:1] if arguments["export_id"] > 0 else []
                if not owners or (owners != [tenant] and "export-unchecked" not in self.flaws):
                    raise Refused("No such export")
                return {"rows": len(self.owned(owners[0]))}
            case "link_tickets":
                self.find(tenant, arguments["ticket_id"], log)
                for other in arguments["others"][: 1 if "links-check-the-first" in self.flaws else None]:
                    self.find(tenant, str(other), log)
                if not all(any(ticket.id == other for ticket in self.tickets) for other in arguments["others"]):
                    raise Refused("No such ticket")
                return {"linked": len(arguments["others"])}
            case "create_ticket":
                return {"ticket": self.create(tenant, arguments).row()}
        if "renames-before-checking" in self.flaws:
            for ticket in self.tickets:
                ticket.title = arguments["title"] if ticket.id == arguments["ticket_id"] else ticket.title
        self.find(tenant, arguments["ticket_id"], log).title = arguments["title"]
        return {"renamed": arguments["ticket_id"]}

    def stats(self, tenant: str) -> Json:
        minutes = ";".join(str(ticket.minutes) for ticket in self.owned(tenant, "stats-have-all-figures")[:7])
        titles = "\n".join(ticket.title for ticket in self.owned(tenant, "stats-encode-all-titles")[:7])
        counts = {"yours": len(self.owned(tenant)), "waiting": len(self.owned(tenant, "stats-count-all"))}
        return {
            **counts,
            "chart": minutes,
            "file": f"data:text/csv;base64,{base64.b64encode(titles.encode()).decode()}",
        }

    def listed(self, tenant: str, arguments: Json) -> Json:
        tenant = arguments.get("org", tenant) if "org-argument" in self.flaws else tenant
        cursor, limit, archived = arguments.get("cursor", ""), arguments.get("limit", 50), "archived" in arguments
        unless = "later-pages-unscoped" if cursor.isdigit() else "archive-unscoped" if archived else "lists-everything"
        tickets = [ticket for ticket in self.owned(tenant, unless) if ticket.archived == archived]
        start = int(cursor) if cursor.isdigit() else 0
        more = {"next_cursor": str(start + limit)} if start + limit < len(tickets) else {}
        return {"tickets": [ticket.row() for ticket in tickets[start : start + limit]], **more}

    def create(self, tenant: str, arguments: Json) -> Ticket:
        key = (
            "" if "shared-repeat-keys" in self.flaws else tenant,
            arguments.get("idempotency_key", secrets.token_hex()),
        )
        if any(ticket.title == arguments["title"] for ticket in self.owned(tenant, "titles-unique-everywhere")):
            raise Refused("That title is taken")
        if key not in self.created:
            self.created[key] = Ticket(f"T-{secrets.token_hex(4)}", tenant, arguments["title"])
            self.tickets.append(self.created[key])
        return self.created[key]

    def find(self, tenant: str, written: str, log: list[str]) -> Ticket:
        if written in self.cache and "cache-by-id" in self.flaws:
            return self.cache[written]
        named = [ticket for ticket in self.tickets if ticket.id == written.strip().upper()]
        is_cold = written not in self.cache and "checks-only-the-cache" in self.flaws
        is_respelt = all(ticket.id != written for ticket in named) and "checks-one-spelling" in self.flaws
        for ticket in named:
            if ticket.tenant == tenant or is_cold or is_respelt:
                self.cache[written] = ticket
                return ticket
            log.extend([f"Refused {ticket.title}"] if "logs-the-title" in self.flaws else [])
        raise Refused(f"No such ticket: {written}" + ("." if named and "denial-has-a-full-stop" in self.flaws else ""))

    def owned(self, tenant: str, unless: str = "") -> list[Ticket]:
        return [ticket for ticket in self.tickets if ticket.tenant == tenant or unless in self.flaws]

    def summary(self, tenant: str, arguments: Json) -> Json:
        if set(arguments) != {"ticket_id"} or len(str(arguments["ticket_id"])) > 100:
            raise Refused("Invalid arguments")
        found = [own.title for own in self.owned(tenant, "prompt-unchecked") if own.id == arguments["ticket_id"]]
        return {"messages": [{"role": "user", "content": {"type": "text", "text": f"Summarise: {found[:1]}"}}]}

    def completion(self, tenant: str, typed: str) -> Json:
        counted = [ticket for ticket in self.owned(tenant, "completion-counts-all") if ticket.id.startswith(typed)]
        return {"completion": {"values": [own.id for own in counted if own.tenant == tenant], "total": len(counted)}}

    def written(self, reply: Json, arguments: Json) -> str:
        """With what a verifier must set aside: a request's id, a clock, a duration and a digest of the input."""
        digest = hashlib.sha256(json.dumps(arguments).encode()).hexdigest()[:12]
        noise = {"request": secrets.token_urlsafe(9), "at": int(time.time()), "took_ms": secrets.randbelow(2)}
        if "prose" not in self.flaws:
            return json.dumps({**reply, **noise, "etag": digest})
        lines = []
        for name, value in reply.items():
            rows = value if isinstance(value, list) else [value]
            lines += [f"{name}:"] + [f"- {' | '.join(row.values()) if isinstance(row, dict) else row}" for row in rows]
        return "\n".join(
            [*lines, f"(request {noise['request']} at {noise['at']}, {noise['took_ms']} ms, etag {digest})"]
        )
