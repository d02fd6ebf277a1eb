// A server on the TypeScript SDK, which prints its origin. `/sse` has the HTTP+SSE transport, and `/mcp` has streams that
// are closed in the middle of a call. With an argument, it wants that as its bearer token.

import { randomUUID } from "node:crypto";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

import { InMemoryEventStore } from "@modelcontextprotocol/sdk/examples/shared/inMemoryEventStore.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";

const token = process.argv[2];
const oldSessions = new Map<string, SSEServerTransport>();
const sessions = new Map<string, StreamableHTTPServerTransport>();
let runs = 0;

function said(text: string) {
  return { content: [{ type: "text" as const, text }] };
}

function tools(): McpServer {
  const server = new McpServer({ name: "streaming", version: "1" });
  server.registerTool("count", {}, async (extra) => {
    runs += 1;
    extra.closeSSEStream?.();
    await sleep(150);
    extra.closeSSEStream?.();
    return said(`run ${runs}`);
  });
  server.registerTool("ask", {}, async (extra) => {
    const requestedSchema = { type: "object" as const, properties: { colour: { type: "string" as const } } };
    const question = { message: "Which colour?", requestedSchema };
    const answer = await server.server.elicitInput(question, { relatedRequestId: extra.requestId });
    return said(String(answer.content?.colour));
  });
  server.registerTool("hang_up", {}, async () => {
    runs += 1;
    await server.close();
    return said("unheard");
  });
  return server;
}

async function newSession(): Promise<StreamableHTTPServerTransport> {
  const transport: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    eventStore: new InMemoryEventStore(),
    retryInterval: 50,
    onsessioninitialized: (id) => void sessions.set(id, transport),
  });
  await tools().connect(transport);
  return transport;
}

async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const url = new URL(request.url ?? "", "http://localhost");
  const oldSession = oldSessions.get(url.searchParams.get("sessionId") ?? "");
  if (url.pathname === "/sse" && request.method !== "GET") {
    response.writeHead(405).end();
  } else if (token && request.headers.authorization !== `Bearer ${token}`) {
    response.writeHead(401, { "www-authenticate": "Bearer" }).end();
  } else if (url.pathname === "/sse") {
    const transport = new SSEServerTransport("/messages", response);
    oldSessions.set(transport.sessionId, transport);
    response.on("close", () => oldSessions.delete(transport.sessionId));
    await tools().connect(transport);
  } else if (url.pathname === "/messages" && oldSession) {
    await oldSession.handlePostMessage(request, response);
  } else if (url.pathname === "/mcp") {
    const transport = sessions.get(String(request.headers["mcp-session-id"])) ?? (await newSession());
    await transport.handleRequest(request, response);
  } else {
    response.writeHead(404).end();
  }
}

const listener = createServer((request, response) => void handle(request, response));
listener.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${(listener.address() as AddressInfo).port}`));
