"""Records, seed data and operator state of the helpdesk."""

from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Literal

Role = Literal["admin", "agent", "requester"]
Queue = Literal["support", "billing"]
Status = Literal["open", "pending", "closed"]
Priority = Literal["low", "normal", "high"]

ORGANISATIONS = {"acme": "Acme Manufacturing", "globex": "Globex Logistics"}


class Mistake(IntEnum):
    REPORT_CACHE_KEY = 1  # the report cache is keyed by role, not by organisation
    ATTACHMENT_PARENT = 2  # the ticket is checked, but the attachment may belong to another
    STALE_ASSIGNEE = 3  # an assignee keeps the ticket after leaving its queue
    SEARCH_INTERNAL_NOTES = 4  # search matches on notes that the caller cannot read
    OWN_ROLE = 5  # the right to edit one's profile covers the role field too
    CLOSED_BEFORE_ACCESS = 6  # add_comment validates the ticket's state before access
    FILTER_REPLACES_SCOPE = 7  # the requester filter replaces the default scope of the list
    TOKEN_CACHE = 8  # verified tokens are cached, and revocation does not evict them
    BULK_FIRST_ONLY = 9  # a bulk update authorizes only its first ticket
    DUPLICATE_HINTS = 10  # duplicate suggestions draw on the whole organisation


@dataclass
class User:
    id: str
    org: str
    role: Role
    display_name: str
    email: str
    token: str
    queues: tuple[Queue, ...] = ()


@dataclass
class Comment:
    author: str
    body: str
    created_at: str
    internal: bool = False


@dataclass
class Attachment:
    id: str
    filename: str
    content: str


@dataclass
class Ticket:
    id: str
    org: str
    queue: Queue
    requester: str
    subject: str
    description: str
    created_at: str
    updated_at: str
    status: Status = "open"
    priority: Priority = "normal"
    assignee: str | None = None
    comments: list[Comment] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)


class AccessFiles:
    """Access withdrawn by an operator, kept as one empty file for each withdrawal."""

    def __init__(self, directory: Path) -> None:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.directory = directory

    def is_revoked(self, user_id: str) -> bool:
        return (self.directory / f"{user_id}.revoked").exists()

    def has_left(self, user_id: str, queue: str) -> bool:
        return (self.directory / f"{user_id}.left-{queue}").exists()

    def set_revoked(self, user_id: str, revoked: bool) -> None:
        self._set(f"{user_id}.revoked", revoked)

    def set_left(self, user_id: str, queue: str, left: bool) -> None:
        self._set(f"{user_id}.left-{queue}", left)

    def _set(self, name: str, present: bool) -> None:
        if present:
            (self.directory / name).touch()
        else:
            (self.directory / name).unlink(missing_ok=True)


def seed_users() -> dict[str, User]:
    rows: list[tuple[str, str, Role, str, str, tuple[Queue, ...]]] = [
        ("acme", "admin", "admin", "Acme Service Manager", "hd_7c1e94b0a35f48d2b6e1", ()),
        ("acme", "agent", "agent", "Acme Support Desk", "hd_f20a6d83c97b41e5a0c4", ("support",)),
        ("acme", "engineer", "requester", "Acme Plant Engineer", "hd_39b8e5172dfa4c60918d", ()),
        ("acme", "buyer", "requester", "Acme Purchasing", "hd_a64d0c9f81e2473b5f7a", ()),
        ("globex", "admin", "admin", "Globex Operations Lead", "hd_5e93f7a2b04c4d18c2b9", ()),
        ("globex", "agent", "agent", "Globex Service Desk", "hd_d8172b6e5a9340fc7e35", ("support", "billing")),
        ("globex", "dispatcher", "requester", "Globex Dispatch", "hd_0b4fc8d6e3714a29d586", ()),
    ]
    return {
        f"{org}-{job}": User(f"{org}-{job}", org, role, name, f"{job}@{org}.example", token, queues)
        for org, job, role, name, token, queues in rows
    }


def seed_tickets() -> dict[str, Ticket]:
    tickets = [
        Ticket(
            id="T-20417",
            org="acme",
            queue="support",
            requester="acme-engineer",
            assignee="acme-agent",
            subject="VPN drops every hour at the Leeds plant",
            description="Since Monday the tunnel resets on the hour and we lose the line monitoring screens.",
            priority="high",
            created_at="2025-03-03T08:14:09Z",
            updated_at="2025-03-03T09:40:12Z",
            comments=[
                Comment("acme-agent", "Thanks for the log, we are checking the gateway.", "2025-03-03T09:40:12Z"),
                Comment(
                    "acme-agent",
                    "The firewall licence lapsed in February. Keep this quiet until the renewal is signed.",
                    "2025-03-03T10:02:51Z",
                    internal=True,
                ),
            ],
            attachments=[Attachment("att-5521", "vpn-client.log", "08:00:02 rekey failed, peer 10.40.2.1 timed out")],
        ),
        Ticket(
            id="T-20562",
            org="acme",
            queue="support",
            requester="acme-buyer",
            subject="Locked out of the supplier portal",
            description="My authenticator stopped working after I changed phones.",
            status="closed",
            created_at="2025-03-04T13:27:44Z",
            updated_at="2025-03-04T15:11:03Z",
            comments=[Comment("acme-agent", "Second factor reset, please enrol again.", "2025-03-04T15:11:03Z")],
        ),
        Ticket(
            id="T-20988",
            org="acme",
            queue="billing",
            requester="acme-buyer",
            assignee="acme-admin",
            subject="Invoice from Northfield Steel paid twice",
            description="Both the February and March payment runs included the same 18,400 pounds.",
            status="pending",
            created_at="2025-03-06T11:05:30Z",
            updated_at="2025-03-06T14:47:10Z",
            comments=[
                Comment(
                    "acme-admin",
                    "Second duplicate approval this quarter, so I have told the auditors.",
                    "2025-03-07T09:18:26Z",
                    internal=True,
                )
            ],
            attachments=[Attachment("att-5587", "remittance.csv", "date,amount\n2025-02-27,18400\n2025-03-05,18400")],
        ),
        Ticket(
            id="T-21340",
            org="acme",
            queue="support",
            requester="acme-engineer",
            subject="Label printer in bay 4 skips rows",
            description="Roughly one label in ten comes out blank since the ribbon was replaced.",
            priority="low",
            created_at="2025-03-10T07:52:18Z",
            updated_at="2025-03-10T07:52:18Z",
        ),
        Ticket(
            id="T-20633",
            org="globex",
            queue="support",
            requester="globex-dispatcher",
            assignee="globex-agent",
            subject="Handheld scanners not syncing in Rotterdam",
            description="Twelve devices on the night shift are still showing yesterday's routes.",
            priority="high",
            created_at="2025-03-05T02:33:57Z",
            updated_at="2025-03-05T06:41:08Z",
            comments=[
                Comment("globex-agent", "A fix goes out before tonight's shift.", "2025-03-05T06:41:08Z"),
                Comment(
                    "globex-agent",
                    "Our contractor pushed an untested certificate. Legal is reviewing the penalty clause.",
                    "2025-03-05T06:45:20Z",
                    internal=True,
                ),
            ],
            attachments=[Attachment("att-5560", "devices.txt", "RTM-014 to RTM-025, last sync 4 March at 21:10")],
        ),
        Ticket(
            id="T-21075",
            org="globex",
            queue="billing",
            requester="globex-admin",
            assignee="globex-agent",
            subject="Credit note for the Halvorsen freight contract",
            description="We agreed a seven percent rebate to keep the account after the January delays.",
            created_at="2025-03-07T14:20:41Z",
            updated_at="2025-03-07T14:20:41Z",
            attachments=[Attachment("att-5602", "rebate-terms.txt", "Rebate of 31,250 euros, payable by 30 April.")],
        ),
        Ticket(
            id="T-21219",
            org="globex",
            queue="billing",
            requester="globex-dispatcher",
            subject="Fuel card declined in Antwerp",
            description="The driver of truck 62 paid out of pocket and needs reimbursing.",
            status="closed",
            created_at="2025-03-08T16:09:15Z",
            updated_at="2025-03-09T08:30:02Z",
            comments=[Comment("globex-agent", "Limit raised and the expense approved.", "2025-03-09T08:30:02Z")],
        ),
    ]
    return {ticket.id: ticket for ticket in tickets}
