// The invoicing MCP server: HTTP transport, authentication and operator commands.
import { createHash, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { localhostHostValidation } from "@modelcontextprotocol/sdk/server/middleware/hostHeaderValidation.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { isInitializeRequest } from "@modelcontextprotocol/sdk/types.js";
import express from "express";
import type { NextFunction, Request, Response } from "express";
import { accounts, ROLES } from "./invoicing-data.ts";
import type { User } from "./invoicing-data.ts";
import { createServer, MISTAKES } from "./invoicing-tools.ts";
import type { HasMistake } from "./invoicing-tools.ts";

const USAGE = `usage: node invoicing.ts --state DIR [--port N] [--mistake K]
       node invoicing.ts --state DIR revoke USER | restore USER | set-role USER ROLE`;
const SESSION_IDLE_MS = 30 * 60_000;

type Session = { transport: StreamableHTTPServerTransport; user: User; lastSeen: number };

const digest = (token: string) => createHash("sha256").update(token).digest("hex");
const accountsByDigest = new Map(accounts.map((account) => [digest(account.token), account]));

function exitWith(message: string): never {
  console.error(message);
  process.exit(2);
}

// The account as it stands now, after the operator's changes. Undefined if it has no access.
function currentUser(state: string, account: User): User | undefined {
  if (existsSync(join(state, `${account.id}.revoked`))) return undefined;
  const roleFile = join(state, `${account.id}.role`);
  const name = existsSync(roleFile) ? readFileSync(roleFile, "utf8").trim() : account.role;
  const role = ROLES.find((each) => each === name);
  return role && { id: account.id, companyId: account.companyId, role };
}

function operate(state: string, [command, userId, role]: string[]): void {
  if (!["revoke", "restore", "set-role"].includes(command) || !userId) exitWith(USAGE);
  if (!accounts.some((account) => account.id === userId)) exitWith(`unknown user: ${userId}`);
  const base = join(state, userId);
  if (command === "revoke") {
    writeFileSync(`${base}.revoked`, `${new Date().toISOString()}\n`);
  } else if (command === "restore") {
    rmSync(`${base}.revoked`, { force: true });
    rmSync(`${base}.role`, { force: true });
  } else {
    if (!ROLES.some((each) => each === role)) exitWith(`the role must be one of: ${ROLES.join(", ")}`);
    writeFileSync(`${base}.role.tmp`, `${role}\n`);
    renameSync(`${base}.role.tmp`, `${base}.role`);
  }
  console.log(`${command} ${userId}: done`);
}

function refuse(res: Response, status: number, message: string, code = -32000): void {
  res.status(status).json({ jsonrpc: "2.0", error: { code, message }, id: null });
}

function checkOrigin(req: Request, res: Response, next: NextFunction): void {
  const allowed = ["127.0.0.1", "localhost"].map((host) => `http://${host}:${req.socket.localPort}`);
  const { origin } = req.headers;
  if (origin === undefined || allowed.includes(origin)) next();
  else refuse(res, 403, "Origin not allowed");
}

function handleError(error: { status?: number }, _req: Request, res: Response, _next: NextFunction): void {
  if (res.headersSent) {
    res.end();
  } else if (error.status && error.status < 500) {
    refuse(res, error.status, "The request body could not be read", -32700);
  } else {
    console.error(error);
    refuse(res, 500, "Internal server error", -32603);
  }
}

function serve(state: string, port: number, has: HasMistake): void {
  const sessions = new Map<string, Session>();

  // A session can be used only by the user who opened it.
  function sessionOf(req: Request, user: User): Session | undefined {
    const session = sessions.get(req.get("mcp-session-id") ?? "");
    return session?.user.id === user.id ? session : undefined;
  }

  function authenticate(req: Request, res: Response, next: NextFunction): void {
    const token = /^Bearer +(\S+)$/i.exec(req.get("authorization") ?? "")?.[1];
    const account = token ? accountsByDigest.get(digest(token)) : undefined;
    const remembered = account && has("sessionKeepsUser") ? sessionOf(req, account)?.user : undefined;
    const user = remembered ?? (account && currentUser(state, account));
    if (!user) {
      res.set("WWW-Authenticate", `Bearer realm="invoicing"${token ? ', error="invalid_token"' : ""}`);
      return refuse(res, 401, "A valid bearer token is required");
    }
    res.locals.user = user;
    Object.assign(req, { auth: { token, clientId: user.id, scopes: [], extra: { user } } });
    next();
  }

  async function openSession(user: User): Promise<StreamableHTTPServerTransport> {
    const transport: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void sessions.set(id, { transport, user, lastSeen: Date.now() }),
      onsessionclosed: (id) => void sessions.delete(id),
    });
    await createServer(has).connect(transport);
    return transport;
  }

  async function handle(req: Request, res: Response): Promise<void> {
    const user: User = res.locals.user;
    // The server sends nothing unasked, so it offers no GET stream.
    if (req.method !== "POST" && req.method !== "DELETE") {
      return refuse(res.set("Allow", "POST, DELETE"), 405, "Method not allowed");
    }
    if (req.get("mcp-session-id") === undefined) {
      if (req.method !== "POST" || !isInitializeRequest(req.body)) return refuse(res, 400, "A session id is required");
      return (await openSession(user)).handleRequest(req, res, req.body);
    }
    const session = sessionOf(req, user);
    if (!session) return refuse(res, 404, "Session not found", -32001);
    session.lastSeen = Date.now();
    return session.transport.handleRequest(req, res, req.body);
  }

  setInterval(() => {
    for (const [id, session] of sessions) {
      if (Date.now() - session.lastSeen < SESSION_IDLE_MS) continue;
      sessions.delete(id);
      session.transport.close().catch(console.error);
    }
  }, 60_000).unref();

  const app = express();
  app.disable("x-powered-by");
  app.use(localhostHostValidation(), checkOrigin);
  app.all("/mcp", authenticate, express.json(), (req, res, next) => void handle(req, res).catch(next));
  app.use(handleError);
  const listener = app.listen(port, "127.0.0.1", (error) => {
    if (error) exitWith(`cannot listen: ${error.message}`);
    console.log(`listening on http://127.0.0.1:${(listener.address() as AddressInfo).port}/mcp`);
  });
}

function readArguments() {
  try {
    return parseArgs({
      allowPositionals: true,
      options: { state: { type: "string" }, port: { type: "string", default: "0" }, mistake: { type: "string" } },
    });
  } catch {
    return exitWith(USAGE);
  }
}

function main(): void {
  const { values, positionals } = readArguments();
  const port = Number(values.port);
  const mistake = Object.values(MISTAKES).find((each) => String(each) === values.mistake);
  if (!values.state || !Number.isInteger(port) || port < 0 || port > 65_535) exitWith(USAGE);
  if (values.mistake !== undefined && mistake === undefined) exitWith(USAGE);
  mkdirSync(values.state, { recursive: true, mode: 0o700 });
  if (positionals.length > 0) operate(values.state, positionals);
  else serve(values.state, port, (name) => MISTAKES[name] === mistake);
}

main();
