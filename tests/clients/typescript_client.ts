// Searches, reads and lists with an official TypeScript client, and prints what it got.
// Usage: typescript_client.ts (sdk | client) QUERY (URL | COMMAND...), with the key in SCOPEWELL_KEY.

import * as current from "@modelcontextprotocol/client";
import * as currentStdio from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";

const [library, query, target, ...args] = process.argv.slice(2);
const identity = { name: "scopewell-tests", version: "1" };
const overHttp = target.startsWith("http://");
const http = { requestInit: { headers: { Authorization: `Bearer ${process.env.SCOPEWELL_KEY}` } } };
const child = { command: target, args, env: process.env as Record<string, string> };

async function connect(): Promise<[Client | current.Client, string | undefined]> {
  if (library === "sdk") {
    const client = new Client(identity);
    const transport: Transport = overHttp
      ? new StreamableHTTPClientTransport(new URL(target), http)
      : new StdioClientTransport(child);
    // This client tells only its transport which revision was agreed.
    let revision: string | undefined;
    const tell = transport.setProtocolVersion?.bind(transport);
    transport.setProtocolVersion = (agreed) => {
      revision = agreed;
      tell?.(agreed);
    };
    await client.connect(transport);
    return [client, revision];
  }
  const client = new current.Client(identity, { versionNegotiation: { mode: "auto" } });
  await client.connect(
    overHttp
      ? new current.StreamableHTTPClientTransport(new URL(target), http)
      : new currentStdio.StdioClientTransport(child),
  );
  return [client, client.getNegotiatedProtocolVersion()];
}

const [client, revision] = await connect();

async function call<Reply>(name: string, given: Record<string, string> = {}): Promise<Reply> {
  return (await client.callTool({ name, arguments: given })).structuredContent as Reply;
}

// Listing the tools first makes the client check each result against its output schema.
const { tools } = await client.listTools();
const [hit] = (await call<{ results: { uri: string; project: string }[] }>("search_pages", { query })).results;
const [resource] = (await client.readResource({ uri: hit.uri })).contents;
const resources = new Set<string>();
let cursor: string | undefined;
do {
  const listed = await client.listResources({ cursor });
  listed.resources.forEach(({ uri }) => resources.add(uri));
  cursor = listed.nextCursor;
} while (cursor);

console.log(
  JSON.stringify({
    revision,
    tools: tools.map(({ name }) => name),
    hit: hit.uri,
    text: (await call<{ text: string }>("get_page", { uri: hit.uri })).text,
    resource: "text" in resource ? resource.text : null,
    projects: (await call<{ projects: unknown }>("list_projects")).projects,
    pages: (await call<{ pages: unknown[] }>("list_pages", { project: hit.project })).pages.length,
    resources: resources.size,
    templates: (await client.listResourceTemplates()).resourceTemplates.length,
    missIsError: (await client.callTool({ name: "get_page", arguments: { uri: `${hit.uri}-gone` } })).isError,
  }),
);
await client.close();
