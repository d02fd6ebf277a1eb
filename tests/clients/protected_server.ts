// A server on the official SDK that takes only the tokens of the provider in its argument. It prints its URL.
import type { AddressInfo } from "node:net";
import { InvalidTokenError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import express from "express";
import { createRemoteJWKSet, jwtVerify } from "jose";

const issuer = process.argv[2];
const keys = createRemoteJWKSet(new URL(`${issuer}/jwks`));
const revoked = new Set<string>();
const app = express();
const listener = app.listen(0, "127.0.0.1");
await new Promise((listening) => listener.once("listening", listening));
const origin = `http://127.0.0.1:${(listener.address() as AddressInfo).port}`;
const resource = `${origin}/mcp`;

async function verifyAccessToken(token: string) {
  const verified = await jwtVerify(token, keys, { issuer, audience: resource }).catch(() => undefined);
  if (!verified || revoked.has(token)) {
    throw new InvalidTokenError("That token does not work");
  }
  const { sub, jti, exp } = verified.payload;
  return { token, clientId: "gateway", scopes: [], expiresAt: exp, extra: { account: sub, id: jti } };
}

function tools(): McpServer {
  const server = new McpServer({ name: "protected", version: "1" });
  const annotations = { readOnlyHint: true };
  server.registerTool("whoami", { description: "Describes the caller.", annotations }, ({ authInfo, requestInfo }) => ({
    content: [],
    structuredContent: { ...authInfo?.extra, token: authInfo?.token, team: requestInfo?.headers["x-team"] },
  }));
  server.registerTool("revoke", { description: "Refuses this token from now on.", annotations }, ({ authInfo }) => {
    revoked.add(authInfo?.token ?? "");
    return { content: [], structuredContent: {} };
  });
  return server;
}

app.get("/described", (_request, response) => {
  response.json({ resource, authorization_servers: [issuer], scopes_supported: ["docs:read"] });
});
const bearer = requireBearerAuth({ verifier: { verifyAccessToken }, resourceMetadataUrl: `${origin}/described` });
app.post("/mcp", bearer, async (request, response) => {
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await tools().connect(transport);
  await transport.handleRequest(request, response);
});
app.all("/mcp", (_request, response) => {
  response.sendStatus(405);
});
console.log(resource);
