// Drives the built-in sign-in in Chromium. Its arguments are a scenario's name and, as JSON, what that needs.
import assert from "node:assert/strict";
import type { BrowserContextOptions, Locator, Page } from "playwright-core";
import { inspect } from "./accessibility.ts";
import { addAuthenticator, browsing } from "./chromium.ts";

interface Given {
  origin: string;
  // An admin's.
  key: string;
  // A client's request to connect, and its PKCE verifier.
  request: string;
  verifier: string;
  // Two other sites, and a form that refreshes a token.
  allowed: string;
  other: string;
  form: string;
  // Where to keep a picture of every page, if anywhere.
  pictures: string | null;
}

type Open = (options?: BrowserContextOptions) => Promise<Page>;

const given: Given = JSON.parse(process.argv[3] ?? "");
const button = (place: Page | Locator, name: string): Locator => place.getByRole("button", { name, exact: true });

// Waits for the page that has this text, and inspects it.
async function reaches(page: Page, text: string, name: string): Promise<void> {
  await page.getByText(text).first().waitFor();
  await inspect(page, name, given.pictures);
}

// Allows the client, and returns a way to ask how its token is answered.
async function allow(page: Page, name: string): Promise<() => Promise<number>> {
  await Promise.all([page.waitForURL(/\/callback\?code=/), button(page, name).click()]);
  const code = new URL(page.url()).searchParams.get("code") ?? "";
  const client_id = new URLSearchParams(given.request).get("client_id") ?? "";
  const body = new URLSearchParams({ grant_type: "authorization_code", code, client_id, code_verifier: given.verifier });
  const { access_token } = await (await fetch(`${given.origin}/oauth/token`, { method: "POST", body })).json();
  const headers = { authorization: `Bearer ${access_token}` };
  return async () => (await fetch(`${given.origin}/read/handbook/v2/ar/install`, { headers })).status;
}

// What a script on this page is answered, or "blocked" if the browser keeps that from it.
function call(page: Page, path: string, init: RequestInit = {}): Promise<{ status: number; text: string; challenge: string | null; session: string | null } | "blocked"> {
  return page.evaluate(async ([url, options]) => {
    try {
      const response = await fetch(url, options);
      const [challenge, session] = ["www-authenticate", "mcp-session-id"].map((name) => response.headers.get(name));
      return { status: response.status, text: await response.text(), challenge, session };
    } catch {
      return "blocked" as const;
    }
  }, [given.origin + path, init] as const);
}

const scenarios: Record<string, (open: Open) => Promise<void>> = {
  async arabic(open) {
    const admin = await open();
    await admin.goto(`${given.origin}/console/access/invitations`);
    await admin.getByLabel("Or use a key").fill(given.key);
    await button(admin, "Sign in").click();
    await admin.getByText("Invite a person").click();
    const form = admin.locator("form[action$='invitation/create']");
    await form.getByLabel("Person").fill("أمل");
    await form.getByLabel("Only these languages").check();
    await form.getByLabel("ar", { exact: true }).check();
    await button(form, "Invite").click();
    await reaches(admin, "Copy this invitation now", "invited");
    const link = await admin.getByLabel("Link").inputValue();

    // She comes from her client, which knows the server by its IP address, and pastes the link there.
    const page = await open({ locale: "ar-EG" });
    await addAuthenticator(page);
    const asked = `${given.origin}/console/authorize?${given.request}`;
    await page.goto(asked);
    await reaches(page, "يطلب تطبيقٌ الاتصال", "sign-in-ar");
    await page.getByLabel("أو استخدم مفتاحًا أو دعوة").fill(link);
    await button(page, "تسجيل الدخول").click();
    await page.waitForURL((url) => url.hostname === "localhost" && url.search === "");
    await reaches(page, "أنت مدعوّ باسم", "invitation-ar");
    const otherTab = await open();
    const { session, authenticatorId } = await addAuthenticator(otherTab);
    await otherTab.goto(link);
    await reaches(otherTab, "You are invited as", "invitation");
    await button(page, "إنشاء مفتاح مرور").click();
    await reaches(page, "هل تسمح لهذا التطبيق بالاتصال؟", "consent-ar");
    assert.equal(await page.locator("main").evaluate((main) => getComputedStyle(main).direction), "rtl");
    assert.match(await page.locator("main").innerText(), /مساعد الدعم[^]*127\.0\.0\.1[^]*أمل[^]*handbook[^]*v2: ar/);
    await button(otherTab, "Create a passkey").click();
    await otherTab.getByText("That invitation was not accepted").waitFor();
    assert.deepEqual(await session.send("WebAuthn.getCredentials", { authenticatorId }), { credentials: [] });
    const first = await allow(page, "سماح");
    assert.equal(await first(), 200);

    await page.goto(new URL("/console/connections", link).href);
    await reaches(page, "مساعد الدعم", "connections-ar");
    await button(page, "قطع الاتصال").click();
    await page.getByText("قُطع اتصال هذا التطبيق").waitFor();
    assert.equal(await first(), 401);

    await page.getByRole("link", { name: "English" }).click();
    await button(page, "Sign out").click();
    await page.getByText("Use a passkey").waitFor();
    await page.goto(link);
    await reaches(page, "That invitation was not accepted", "invitation-used");
    await page.goto(asked.replace("127.0.0.1", "localhost"));
    await button(page, "Use a passkey").click();
    await reaches(page, "Connect this client?", "consent");
    const second = await allow(page, "Allow");
    assert.equal(await second(), 200);

    await page.context().clearCookies();
    await page.goto(new URL("/read/handbook/v2/ar/install#التثبيت", link).href);
    await button(page, "استخدام مفتاح مرور").click();
    assert.equal(await page.locator("article :target").innerText(), "التثبيت");

    await admin.goto(`${given.origin}/console/access/invitations`);
    await reaches(admin, "accepted", "invitations");
    await admin.getByRole("link", { name: "Connected clients" }).click();
    await reaches(admin, "مساعد الدعم", "clients");
    await button(admin, "Disconnect").click();
    await admin.getByText("The client was disconnected").waitFor();
    assert.equal(await second(), 401);
  },

  async origins(open) {
    const page = await open();
    const versioned = { headers: { "mcp-protocol-version": "2025-11-25" } };
    const post = (type: string, body: string, more = {}): RequestInit => ({ method: "POST", body, headers: { "content-type": type, ...more } });
    const params = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "page", version: "1" } };
    const greet = (more = {}) => call(page, "/mcp", post("application/json", JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params }), more));
    const register = () => call(page, "/oauth/register", post("application/json", JSON.stringify({ redirect_uris: [given.allowed] })));
    const answered = async (calling: ReturnType<typeof call>) => {
      const answer = await calling;
      assert.ok(answer !== "blocked");
      return answer;
    };
    for (const site of [given.other, given.allowed]) {
      await page.goto(site);
      for (const [name, status] of [["oauth-protected-resource/mcp", 200], ["oauth-authorization-server", 200], ["openid-configuration", 404]] as const) {
        assert.equal((await answered(call(page, `/.well-known/${name}`, versioned))).status, status);
      }
      assert.equal(await call(page, "/api/v1/key/list", post("application/json", "{}", { authorization: `Bearer ${given.key}` })), "blocked");
      assert.equal(await call(page, "/console/sign-in"), "blocked");
    }

    assert.match((await answered(greet())).challenge ?? "", /resource_metadata=/);
    assert.equal((await answered(register())).status, 201);
    const { access_token } = JSON.parse((await answered(call(page, "/oauth/token", post("application/x-www-form-urlencoded", given.form)))).text);
    const authorization = `Bearer ${access_token}`;
    const { session } = await answered(greet({ authorization }));
    const read = JSON.stringify({ jsonrpc: "2.0", id: 2, method: "resources/read", params: { uri: "docs://handbook/v2/en/billing" } });
    const headers = { ...versioned.headers, authorization, "mcp-session-id": session ?? "" };
    assert.match((await answered(call(page, "/mcp", post("application/json", read, headers)))).text, /Invoices/);
    assert.ok((await answered(call(page, "/mcp", { method: "DELETE", headers }))).status < 300);

    await page.goto(given.other);
    assert.deepEqual([await greet({ authorization }), await register()], ["blocked", "blocked"]);
  },
};

await browsing(scenarios[process.argv[2]]);
