"""An MCP server on stdio that lists the tools in a JSON file: `listed_server.py FILE [ANYTHING...]`.

As it starts, it writes its arguments, folder and environment to FILE.started, and its arguments to standard error.
"""

import json
import os
import sys
from pathlib import Path

tools = json.loads(Path(sys.argv[1]).read_text())
start = {"arguments": sys.argv[2:], "folder": str(Path.cwd()), "environment": dict(os.environ)}
Path(sys.argv[1] + ".started").write_text(json.dumps(start))
print("starting with", sys.argv[2:], file=sys.stderr)

RESULTS = {
    "initialize": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {"name": "listed"}},
    "tools/list": {"tools": tools},
}
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = RESULTS.get(request["method"])
        answer = {"result": result} if result else {"error": {"code": -32601, "message": "No such method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
