// Drives the console in Chromium. Its arguments are a scenario's name and, as JSON, what that needs.
import assert from "node:assert/strict";
import type { Locator, Page } from "playwright-core";
import { browsing } from "./chromium.ts";

interface Given {
  origin: string;
  key: string;
  // The reader page that an agent cited.
  cited: string;
  // A page on another origin, with a form that posts to the console.
  foreign: string;
  // Where to keep a picture of every screen, if anywhere.
  pictures?: string;
}

const given: Given = JSON.parse(process.argv[3] ?? "");
const MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>";

async function signIn(page: Page, address = `${given.origin}/console`): Promise<void> {
  await page.goto(address);
  // Autofocus comes with a frame, which may be after the load.
  await page.locator("[name=key]:focus").waitFor();
  await page.keyboard.type(given.key);
  await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
}

async function shows(place: Page | Locator, text: string): Promise<void> {
  await place.getByText(text).first().waitFor();
}

async function mcpStatus(secret: string): Promise<number> {
  const headers = { authorization: `Bearer ${secret}`, "content-type": "application/json" };
  return (await fetch(`${given.origin}/mcp`, { method: "POST", headers, body: '{"jsonrpc":"2.0","id":1,"method":"ping"}' })).status;
}

// Presses Tab until `target` has the focus, and then Enter.
async function byKeyboard(page: Page, target: Locator): Promise<void> {
  await target.waitFor();
  await page.waitForLoadState();
  for (let presses = 0; !(await target.evaluate((element) => element === document.activeElement)); presses++) {
    assert.ok(presses < 100, "the keyboard does not reach it");
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("Enter");
}

const link = (page: Page, name: string): Locator => page.getByRole("link", { name, exact: true });
const button = (place: Page | Locator, name: string): Locator => place.getByRole("button", { name, exact: true });

const scenarios: Record<string, (page: Page) => Promise<void>> = {
  async keys(page) {
    await page.goto(`${given.origin}/console`);
    await page.getByLabel("Key").fill("swk_wrong");
    await button(page, "Sign in").click();
    await shows(page, "unknown, expired or revoked");
    await signIn(page);
    await byKeyboard(page, link(page, "Access"));
    await byKeyboard(page, page.getByText("Create a key"));
    await page.keyboard.press("Tab");
    await page.keyboard.type("partner");
    await byKeyboard(page, button(page, "Create"));
    const first = await page.getByLabel("Secret").inputValue();
    assert.equal(await mcpStatus(first), 200);

    await byKeyboard(page, link(page, "Done"));
    const row = page.locator("#keys tr", { hasText: "partner" }).first();
    await byKeyboard(page, row.getByText("Rotate", { exact: true }));
    await row.getByRole("combobox").selectOption("0s");
    await byKeyboard(page, button(row, "Issue the new key"));
    const second = await page.getByLabel("Secret").inputValue();
    assert.deepEqual([await mcpStatus(first), await mcpStatus(second)], [401, 200]);

    await link(page, "Done").click();
    await page.getByText("Lock down", { exact: true }).click();
    await button(page, "Stop serving default now").click();
    await shows(page, "is in lockdown");
    assert.equal(await mcpStatus(second), 403);
    await button(page, "End the lockdown").click();
    await byKeyboard(page, row.getByText("Revoke", { exact: true }));
    assert.equal(await mcpStatus(second), 200);
    await byKeyboard(page, button(row, "Revoke this key"));
    await shows(page, "The key was revoked");
    assert.equal(await mcpStatus(second), 401);

    await page.goto(given.foreign);
    await page.getByRole("button").click();
    await shows(page, "Not allowed");
    assert.equal(await mcpStatus(given.key), 200);

    await page.goto(`${given.origin}/console`);
    const cookies = await page.context().cookies();
    assert.ok(cookies.length === 1 && cookies.every((cookie) => cookie.httpOnly && !cookie.value.includes(given.key)));
    await button(page, "Sign out").click();
    await page.getByLabel("Key").waitFor();
    await page.context().addCookies(cookies);
    assert.equal((await page.goto(`${given.origin}/console/access`))?.status(), 401);
  },

  async provider(page) {
    await page.goto(given.cited);
    await link(page, "Continue with corp").click();
    await shows(page, "marmalade");
    await shows(page, "corp:user-1");
    await link(page, "Access").click();
    await shows(page.locator("#users"), "from the provider");
    assert.equal((await page.goto(`${given.origin}/console/callback?code=a&state=b`))?.status(), 401);
  },

  async viewAs(page) {
    await signIn(page);
    await link(page, "View as").click();
    const ask = async (reader: string): Promise<void> => {
      await page.getByLabel("Reader").selectOption({ label: reader });
      await page.getByLabel("A question or keywords").fill("marmalade");
      await page.getByLabel("A page's URI").fill("docs://handbook/v2/en/staff/salaries");
      await button(page, "Explain").click();
    };
    await ask("User payroll");
    await shows(page.locator("#search"), "The marmalade budget");
    await shows(page, "Yes, it opens for them");
    await ask("User admin");
    await shows(page, "No page matches");
    await shows(page, "has none of the groups: staff");
  },

  async deployments(page) {
    await signIn(page);
    await link(page, "handbook").click();
    await shows(page, "v2/ar/billing");
    await button(page, "Promote").first().click();
    await shows(page, "more readers could then open");
    await button(page, "Open them").click();
    await shows(page, "That deployment is live");
    assert.equal((await fetch(given.cited)).status, 200);
    await button(page, "Roll back").first().click();
    await shows(page, "The earlier deployment is live again");
    assert.equal((await fetch(given.cited)).status, 404);

    await link(page, "Audit").click();
    await shows(page, "The chain verifies");
    await shows(page.locator("tbody"), "role admin");
    await page.getByLabel("Outcome").selectOption("denied");
    await button(page, "Filter").click();
    await page.getByText("deployment/rollback").waitFor({ state: "detached" });
    await shows(page.locator("tbody"), "docs://handbook/v2/en/billing");
    const [download] = await Promise.all([page.waitForEvent("download"), link(page, "CSV").click()]);
    const rows = (await (await download.createReadStream()).toArray()).join("").trim().split("\n").slice(1);
    assert.ok(rows.length > 0 && rows.every((row) => row.includes(",denied,")));
  },

  async approval(page) {
    await signIn(page);
    await link(page, "Upstreams").click();
    const change = page.locator("article", { hasText: "tools/echo" });
    const [old, offered] = [change.locator("del"), change.locator("ins")];
    assert.match(await old.innerText(), /Returns the text/);
    assert.match(await offered.innerText(), /Repeats the text/);
    const [left, right] = [await old.boundingBox(), await offered.boundingBox()];
    assert.ok(left && right && left.y === right.y && left.x + left.width <= right.x);
    await byKeyboard(page, button(change, "Approve this change"));
    await shows(page, "The change was approved");
    assert.deepEqual(await page.locator("article h3").allInnerTexts(), ["tools/added"]);
  },

  async arabic(page) {
    await signIn(page, given.cited);
    const direction = (selector: string): Promise<string> => page.locator(selector).first().evaluate((element) => getComputedStyle(element).direction);
    await shows(page, "شغّل");
    assert.deepEqual([await direction("article p"), await direction("article p code"), await direction("article pre")], ["rtl", "ltr", "ltr"]);
    assert.equal(await page.locator("article img").evaluate((image: HTMLImageElement) => image.naturalWidth), 1);
    await page.locator("article").getByRole("link", { name: "التثبيت" }).click();
    await shows(page, "المثبت الجديد");
    await link(page, "en").click();
    await shows(page, "Run the new installer");
    assert.equal(await direction("article p"), "ltr");
  },

  async markup(page) {
    await signIn(page, given.cited);
    for (const address of [given.cited, ...["access", "view-as?as=member&query=onerror", "search?query=onerror", "audit", `access?filter=">${MARKUP}`].map((screen) => `${given.origin}/console/${screen}`)]) {
      await page.goto(address);
      assert.ok((await page.content()).includes("onerror=alert(1)"), address);
      assert.equal(await page.locator("script, iframe, main img, [onerror], [style], [href^='javascript' i], [href^='data' i]").count(), 0, address);
    }
    await page.goto(given.cited);
    assert.ok((await page.title()).includes("<script>alert(2)</script>"));
    // Even markup that did get in would not run.
    await page.evaluate(() => document.body.insertAdjacentHTML("beforeend", '<a id="probe" href="#" onclick="document.title = 1">x</a>'));
    await page.locator("#probe").click();
    assert.notEqual(await page.title(), "1");
  },

  async layout(page) {
    const screens = ["sign-in", "projects", "project?name=handbook", "sources", "access", "view-as?as=member&query=install&uri=docs://handbook/v2/en/staff/salaries", "audit", "upstreams", "search?query=install", "nothing"];
    await signIn(page);
    for (const [width, colorScheme] of [[1280, "light"], [1280, "dark"], [390, "light"], [390, "dark"]] as const) {
      await page.setViewportSize({ width, height: 800 });
      await page.emulateMedia({ colorScheme });
      for (const address of [...screens.map((screen) => `${given.origin}/console/${screen}`), given.cited]) {
        await page.goto(address);
        assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${address} is wider than ${width}`);
        const unnamed = await page.locator("input:not([type=hidden]), select").evaluateAll((fields: HTMLInputElement[]) => fields.filter((field) => !field.labels?.length && !field.ariaLabel).length);
        assert.equal(unnamed, 0, address);
        const name = /\/(?:console\/)?(read|[a-z-]+)[^/]*/.exec(new URL(address).pathname)?.[1];
        if (given.pictures) await page.screenshot({ path: `${given.pictures}/${name}-${width}-${colorScheme}.png`, fullPage: true });
      }
    }
  },
};

await browsing(async (open) => {
  const scenario = scenarios[process.argv[2] ?? ""];
  assert.ok(scenario);
  await scenario(await open());
});
