"""Command line of the helpdesk: runs the server, or changes access while it runs."""

import argparse
from pathlib import Path

from helpdesk_data import AccessFiles, Mistake, seed_users


def main() -> None:
    users = seed_users()
    parser = argparse.ArgumentParser(description="Multi-tenant helpdesk MCP server")
    parser.add_argument("--port", type=int, default=8000, help="0 picks a free port")
    parser.add_argument("--state", type=Path, required=True, help="directory shared with operator commands")
    parser.add_argument("--mistake", type=int, choices=[mistake.value for mistake in Mistake])
    commands = parser.add_subparsers(dest="command")
    for name, summary in (
        ("revoke", "suspend an account"),
        ("restore", "lift a suspension"),
        ("leave-queue", "take an agent off a queue"),
        ("rejoin-queue", "put an agent back on a queue"),
    ):
        command = commands.add_parser(name, help=summary)
        command.add_argument("user", choices=list(users))
        if name.endswith("-queue"):
            command.add_argument("queue")
    args = parser.parse_args()
    access = AccessFiles(args.state)

    if args.command is None:
        # Imported here so that operator commands do not wait for FastMCP to load.
        from helpdesk_server import serve

        serve(args.port, access, Mistake(args.mistake) if args.mistake else None)
        return
    if args.command in ("revoke", "restore"):
        access.set_revoked(args.user, args.command == "revoke")
    elif args.queue in users[args.user].queues:
        access.set_left(args.user, args.queue, args.command == "leave-queue")
    else:
        parser.error(f"{args.user} does not work the {args.queue} queue")
    print("ok")


if __name__ == "__main__":
    main()
