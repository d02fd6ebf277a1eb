// What the console's scenarios share. A script's arguments are a scenario's name and, as JSON, what that needs.
import assert from "node:assert/strict";
import type { BrowserContextOptions, Locator, Page } from "playwright-core";
import { browsing } from "../chromium.ts";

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

export const given: Given = JSON.parse(process.argv[3] ?? "");
export const MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>";

export async function signIn(page: Page, address = `${given.origin}/console`): Promise<void> {
  await page.goto(address);
  // Autofocus comes with a frame, which may be after the load.
  await page.locator("[name=key]:focus").waitFor();
  await page.keyboard.type(given.key);
  await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
}

export async function shows(place: Page | Locator, text: string): Promise<void> {
  await place.getByText(text).first().waitFor();
}

export async function mcpStatus(secret: string): Promise<number> {
  const headers = { authorization: `Bearer ${secret}`, "content-type": "application/json" };
  return (await fetch(`${given.origin}/mcp`, { method: "POST", headers, body: '{"jsonrpc":"2.0","id":1,"method":"ping"}' })).status;
}

// Presses Tab until `target` has the focus, and then Enter.
export async function byKeyboard(page: Page, target: Locator): Promise<void> {
  await target.waitFor();
  await page.waitForLoadState();
  for (let presses = 0; !(await target.evaluate((element) => element === document.activeElement)); presses++) {
    assert.ok(presses < 100, "the keyboard does not reach it");
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("Enter");
}

export const link = (page: Page, name: string): Locator => page.getByRole("link", { name, exact: true });
export const button = (place: Page | Locator, name: string): Locator => place.getByRole("button", { name, exact: true });

type Scenario = (page: Page, open: (options?: BrowserContextOptions) => Promise<Page>) => Promise<void>;

export async function run(scenarios: Record<string, Scenario>): Promise<void> {
  await browsing(async (open) => {
    const scenario = scenarios[process.argv[2] ?? ""];
    assert.ok(scenario);
    await scenario(await open(), open);
  });
}
