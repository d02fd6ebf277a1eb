// What holds on every screen, in Chromium.
import assert from "node:assert/strict";
import { inspect } from "../accessibility.ts";
import { button, given, link, MARKUP, run, shows, signIn } from "./steps.ts";

const SCREENS = [
  "projects", "project?name=handbook", "project/change?name=handbook&version=v2", "sources", "questions", "questions?delete=ask",
  "access", "access/new-key", "access/users", "access/users/new", "access/users/edit?user=admin", "access/invitations",
  "access/invitations/new", "access/clients", "access/lockdown", "connections", "audit", "upstreams", "nothing",
  "view-as?as=user:partner-bot&query=التثبيت&uri=docs://handbook/v2/en/staff/salaries",
];
const READER_PAGES = [
  "", "?lang=ar", "?query=installer", "?query=الإعدادات&lang=ar", "handbook/v2/en/", "handbook/v2/ar/", "handbook/v1/en/install",
  "handbook/v2/ar/الإعدادات", "handbook/v2/en/nothing", "handbook/v2/ar/nothing",
];

await run({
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
    await page.goto(given.cited);
    await inspect(page, "sign-in", given.pictures);
    await page.locator("[name=key]").fill(given.key);
    await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
    const addresses = [...SCREENS.map((screen) => `console/${screen}`), ...READER_PAGES.map((place) => `read/${place}`)];
    for (const address of addresses) {
      const status = (await page.goto(`${given.origin}/${address}`))?.status();
      assert.equal(status, address.endsWith("nothing") ? 404 : 200, address);
      await inspect(page, address.replaceAll(/[^\p{L}\p{N}]+/gu, "-").slice(0, 50), given.pictures);
    }
  },

  async asTyped(page) {
    await signIn(page, `${given.origin}/console/access/new-key`);
    await page.locator("[name=user]").fill("partner");
    await button(page, "Create").click();
    await page.getByLabel("Secret").waitFor();
    await page.goBack();
    assert.equal(await page.locator("[name=user]").inputValue(), "");

    const uri = "docs://handbook/v2/ar/الإعدادات";
    await page.goto(`${given.origin}/console/audit?page=${uri}`);
    await page.locator("tbody").getByText("1 page").click();
    await shows(page.locator("tbody"), uri);
    await Promise.all([page.waitForEvent("download"), link(page, "CSV").click()]);
    await page.goto(`${given.origin}/console/audit`);
    await shows(page.locator("tbody"), "audit/export");
  },

  async twoTabs(first) {
    const [second, form] = [await first.context().newPage(), await first.context().newPage()];
    await second.goto(`${given.origin}/console`);
    await signIn(first);
    await form.goto(`${given.origin}/console/access/users/new`);
    await second.getByLabel("Key").fill(given.key);
    await button(second, "Sign in").click();
    await link(second, "Audit").waitFor();

    await form.locator("[name=user]").fill("late");
    await form.keyboard.press("Enter");
    await shows(form, "opened before you last signed in");
    await button(first, "Sign out").click();
    await first.getByLabel("Key").waitFor();
    assert.equal((await second.reload())?.status(), 401);
  },
});
