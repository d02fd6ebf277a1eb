// A real OpenID provider on loopback, which signs in one test user without asking. It prints its URL.
// The header X-Account names another user; the tokens of `brief` last two seconds. /forget ends every sign-in.
// With the header X-Asks, it shows a form first. Its arguments are where the console takes people back.
import { generateKeyPairSync } from "node:crypto";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import Provider from "oidc-provider";

const server = createServer();
await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
const machine = { client_secret: "s3cret", grant_types: ["client_credentials"], response_types: [], redirect_uris: [] };

const provider = new Provider(issuer, {
  clients: [
    ...["jwt-bot", "opaque-bot", "scopewell"].map((id) => ({ ...machine, client_id: id })),
    { client_id: "console", client_secret: "s3cret", redirect_uris: process.argv.slice(2) },
  ],
  jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
  scopes: ["openid", "offline_access", "docs:read"],
  extraTokenClaims: (_context, token) => ({ groups: ["Payroll"], account: "accountId" in token ? token.accountId : token.clientId }),
  findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
  ttl: { AccessToken: (_context, token) => (token.accountId === "brief" ? 2 : 3600) },
  features: {
    clientCredentials: { enabled: true },
    devInteractions: { enabled: false },
    introspection: { enabled: true, allowedPolicy: () => true },
    registration: { enabled: true },
    revocation: { enabled: true },
    resourceIndicators: {
      enabled: true,
      getResourceServerInfo: (_context, resource, client) => ({
        scope: "docs:read",
        audience: resource,
        accessTokenFormat: client.clientId === "opaque-bot" ? "opaque" : "jwt",
      }),
    },
  },
});

const answer = provider.callback();
const grants: { destroy(): Promise<void> }[] = [];
server.on("request", async (request, response) => {
  if (request.url === "/forget") {
    await Promise.all(grants.map((grant) => grant.destroy()));
    return response.end();
  }
  if (!request.url?.startsWith("/interaction/")) {
    return answer(request, response);
  }
  if (request.headers["x-asks"] && request.method === "GET") {
    return response.setHeader("content-type", "text/html").end(`<form method=post action=${request.url}><button>Go on</button></form>`);
  }
  const { params } = await provider.interactionDetails(request, response);
  const accountId = String(request.headers["x-account"] ?? "user-1");
  const grant = new provider.Grant({ accountId, clientId: String(params.client_id) });
  grants.push(grant);
  grant.addOIDCScope(String(params.scope));
  grant.addResourceScope(String(params.resource), "docs:read");
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  return provider.interactionFinished(request, response, result);
});
console.log(issuer);
