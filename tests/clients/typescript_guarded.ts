// Uses a guarded server with the official TypeScript SDK, accepts every form, and prints what it got.
// Usage: typescript_guarded.ts CALLS (URL | COMMAND...), with CALLS as JSON pairs and the key in SCOPEWELL_KEY.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema, ProgressNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

const [calls, target, ...args] = process.argv.slice(2);
const seen = { errors: 0, questions: 0, progress: 0, results: [] as unknown[] };
const client = new Client({ name: "scopewell-tests", version: "1" }, { capabilities: { elicitation: {} } });
client.setRequestHandler(ElicitRequestSchema, () => {
  seen.questions += 1;
  return { action: "accept", content: { name: "Amman", confirm: true } };
});
// The SDK's own handler drops a report that arrives together with the result.
client.setNotificationHandler(ProgressNotificationSchema, () => {
  seen.progress += 1;
});
const headers = { Authorization: `Bearer ${process.env.SCOPEWELL_KEY}` };
await client.connect(
  target.startsWith("http://")
    ? new StreamableHTTPClientTransport(new URL(target), { requestInit: { headers } })
    : new StdioClientTransport({ command: target, args, env: process.env as Record<string, string> }),
);

// Listing the tools first makes the client check each result against its output schema.
await client.listTools();
for (const [name, given] of JSON.parse(calls) as [string, Record<string, unknown>][]) {
  const result = await client.callTool({ name, arguments: given, _meta: { progressToken: name } });
  seen.errors += Number(result.isError === true);
  seen.results.push(result);
}
for (const { uri } of (await client.listResources()).resources.slice(0, 1)) {
  seen.results.push((await client.readResource({ uri })).contents[0].uri);
}
console.log(JSON.stringify(seen));
await client.close();
