// Chromium, which can reach this machine and nothing else.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { type Browser, type BrowserContextOptions, type CDPSession, chromium, type Page } from "playwright-core";

export interface Authenticator {
  session: CDPSession;
  authenticatorId: string;
}

// Runs `work`, and fails if a page opened a dialog, had a script fail or asked for another machine.
export async function browsing<Result>(work: (open: (options?: BrowserContextOptions) => Promise<Page>) => Promise<Result>): Promise<Result> {
  const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const browser: Browser = await chromium.launch({ executablePath, args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*, EXCLUDE localhost"] });
  const pages: Page[] = [];
  const faults: string[] = [];
  async function open(options?: BrowserContextOptions): Promise<Page> {
    const page = await (await browser.newContext(options)).newPage();
    pages.push(page);
    page.setDefaultTimeout(60_000);
    page.on("dialog", (dialog) => faults.push(`a dialog opened: ${dialog.message()}`));
    page.on("pageerror", (error) => faults.push(`a script failed: ${error.message}`));
    page.on("request", (request) => /^http:\/\/(127\.|localhost[:/])/.test(request.url()) || faults.push(`it asked for ${request.url()}`));
    return page;
  }
  try {
    const result = await work(open);
    assert.deepEqual(faults, []);
    return result;
  } catch (failure) {
    for (const page of pages) console.error(`${page.url()} shows:\n${await page.locator("body").innerText()}`);
    throw failure;
  } finally {
    await browser.close();
  }
}

// A device with a fingerprint reader, whose owner always agrees.
export async function addAuthenticator(page: Page): Promise<Authenticator> {
  const session = await page.context().newCDPSession(page);
  await session.send("WebAuthn.enable");
  const options = { protocol: "ctap2", transport: "internal", hasResidentKey: true, hasUserVerification: true, isUserVerified: true } as const;
  return { session, ...(await session.send("WebAuthn.addVirtualAuthenticator", { options })) };
}
