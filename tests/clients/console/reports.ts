// Deployments, View as, the audit log, unanswered questions, sources and upstreams, in Chromium.
import assert from "node:assert/strict";
import type { Locator, Page } from "playwright-core";
import { button, byKeyboard, given, link, run, shows, signIn } from "./steps.ts";

// The deployments or keys that a scenario is about.
const ids = (given as { ids?: string[] }).ids ?? [];
const SALARIES = "docs://handbook/v2/en/staff/salaries";

// Clicks, and waits for the page that this leads to.
async function follow(target: Locator): Promise<void> {
  await Promise.all([target.page().waitForEvent("load"), target.click()]);
}

// The texts of `items`, on this page and on each that the link `next` leads on to.
async function onAllPages(page: Page, items: string, next: string): Promise<string[]> {
  const texts = await page.locator(items).allInnerTexts();
  if ((await link(page, next).count()) === 0) return texts;
  await follow(link(page, next));
  return [...texts, ...(await onAllPages(page, items, next))];
}

async function exported(page: Page, format: string): Promise<string[]> {
  const [download] = await Promise.all([page.waitForEvent("download"), link(page, format).click()]);
  return Buffer.concat(await (await download.createReadStream()).toArray()).toString().trim().split("\n");
}

async function askAs(page: Page, reader: string): Promise<void> {
  await page.getByLabel("Reader").selectOption({ label: reader });
  await page.getByLabel("A question or keywords").fill("marmalade");
  await page.getByLabel("A page's URI").fill(SALARIES);
  await follow(button(page, "Explain"));
}

const versionRow = (page: Page, version: string): Locator => page.locator(".records tr", { has: page.getByRole("rowheader", { name: version }) });

await run({
  async viewAs(page) {
    await signIn(page);
    await follow(link(page, "View as"));
    const offered = (name: string): Promise<string[]> => page.locator(`[name=${name}] option`).allInnerTexts();
    assert.deepEqual(await Promise.all(["project", "version", "language"].map(offered)), [["All", "handbook"], ["Default", "v2", "v1"], ["Detect", "ar", "en"]]);
    await askAs(page, "User payroll");
    await shows(page.locator("#search"), "The marmalade budget");
    await shows(page, "Yes, it opens for them");
    await askAs(page, "User admin");
    await shows(page, "No page matches");
    await shows(page, "has none of the groups: staff");

    await page.getByLabel("A question or keywords").fill("max_rpm");
    await page.locator("[name=version]").selectOption("v2");
    await follow(button(page, "Search"));
    assert.equal(await page.locator(".found p").innerText(), "Set max_rpm to this: max_rpm = 9 Then restart.");
    await follow(link(page, "Install"));
    await shows(page, "This page is public");
    assert.equal(await page.locator("[name=version]").inputValue(), "v2");
  },

  async viewAsUser(page) {
    const [only, narrow, wide] = ids;
    const verdicts = (): Promise<string[]> => page.locator(".credential h3:has(.tag)").allInnerTexts();
    await signIn(page, `${given.origin}/console/view-as`);
    await askAs(page, "User سلمى");
    await shows(page, "No. Their only credential does not open it");
    await shows(page.locator("article", { hasText: only }), "The key is limited to the languages: ar");
    assert.equal(await page.locator("#search li").count(), 0);

    await askAs(page, "User omar");
    await shows(page, "Only with 1 of these 2 credentials");
    assert.deepEqual((await verdicts()).map((text) => text.split(",")[0]), [`opens it Key ${wide}`, `does not open it Key ${narrow}`]);
    await page.getByLabel("Credential to search with").selectOption(narrow ?? "");
    await follow(button(page, "Search"));
    assert.equal(await page.getByLabel("Credential to search with").inputValue(), narrow);

    await askAs(page, "User keyless");
    await shows(page, "No. They have no working key");
    await shows(page, "A key with all the user's access would open it");
    await shows(page.locator("#search"), "They have no working credential");
    await askAs(page, "User invited");
    await shows(page, "once they accept their invitation");
  },

  async release(page) {
    const [live, draft] = ids;
    const listed = async (list: string): Promise<string[]> => page.locator(`#${list} li code`).allInnerTexts();
    await signIn(page);
    await link(page, "handbook").click();
    await follow(page.locator("tr", { hasText: draft }).getByRole("link", { name: "Promote" }));
    assert.match(await page.locator("dl").innerText(), new RegExp(`Live now\\s+${live}.*Live afterwards\\s+${draft}`, "s"));
    const lists = await Promise.all(["opening", "removed", "audience", "added", "changed"].map(listed));
    assert.deepEqual(lists, [["en/billing"], ["ar/install", "en/untranslated"], ["en/billing"], ["ar/الفواتير"], ["en/install"]]);
    assert.equal((await fetch(given.cited)).status, 404);
    await byKeyboard(page, button(page, "Promote, withdraw 2 pages and open others to more readers"));
    await shows(page.getByRole("status"), "is live as handbook v2");
    await shows(page.getByRole("status"), draft ?? "");
    assert.equal((await fetch(given.cited)).status, 200);

    await follow(link(page, "Roll back…"));
    assert.match(await page.locator("dl").innerText(), new RegExp(`Live afterwards\\s+${live}`));
    assert.deepEqual(await listed("removed"), ["ar/الفواتير"]);
    await follow(page.getByRole("button", { name: "Roll back" }));
    await shows(page.getByRole("status"), live ?? "");
    assert.equal((await fetch(given.cited)).status, 404);
    assert.equal(await link(page, "Roll back…").count(), 0, "the first deployment replaced none");
  },

  async rollBackOnce(page, open) {
    const other = await open();
    for (const tab of [page, other]) {
      await signIn(tab, `${given.origin}/console/project?name=handbook`);
      await follow(link(tab, "Roll back…"));
    }
    // As in a double click, the first request reaches the server and only the second one's answer is shown.
    await page.route("**/console/do/**", async (route) => {
      await route.fetch({ maxRedirects: 0 });
      await route.continue();
    });
    await follow(button(page, "Roll back"));
    await shows(page.getByRole("status"), "applied only the first time");
    await shows(page.getByRole("status"), ids[2] ?? "");
    await page.goBack();
    await shows(page, `has changed since you looked: ${ids[2]} is live now`);
    await follow(button(other, "Roll back"));
    await shows(other, `has changed since you looked: ${ids[2]} is live now`);
  },

  async longLists(page) {
    await signIn(page, `${given.origin}/console/project?name=handbook`);
    assert.deepEqual(await page.locator("#gaps summary").allInnerTexts(), ["v2: 3 missing", "v1: 320 missing"]);
    await shows(page.locator("#gaps"), "v2/ar/billing");
    await page.getByText("320 missing").click();
    await follow(link(page, "See all 320"));
    assert.equal(new Set(await onAllPages(page, "main li code", "Next")).size, 320);

    await follow(link(page, "handbook"));
    await follow(versionRow(page, "v1").getByRole("link", { name: "Roll back" }));
    assert.equal(await page.locator("#removed li").count(), 10);
    await follow(link(page, "See all 320"));
    assert.equal(new Set(await onAllPages(page, "#removed li code", "Next")).size, 320);
    await shows(page, "201 to 320 of 320");
    await button(page, "Roll back and withdraw 320 pages").waitFor();
  },

  async audit(page) {
    await signIn(page, `${given.origin}/console/audit`);
    await shows(page, "The chain verifies");
    await shows(page.locator("tbody"), "role admin");
    const agree = async (reads: number, denials: number): Promise<number> => {
      const count = Number.parseInt(await page.locator("#events h2").innerText());
      assert.match(await page.locator(".legend").innerText(), new RegExp(`^${reads} reads? ${denials} denials?$`));
      assert.equal((await exported(page, "JSON Lines")).length, count);
      assert.equal((await exported(page, "CSV")).length, count + 1);
      if (count < 200) assert.equal((await onAllPages(page, "#events tbody th", "Older events")).length, count);
      return count;
    };
    const filter = async (label: string, text: string): Promise<void> => {
      await page.getByRole("textbox", { name: label }).fill(text);
      await follow(button(page, "Filter"));
    };
    // The other denial is of this browser, before it signed in.
    assert.ok((await agree(61, 2)) < 100);
    await filter("Page", "docs://handbook/v2/en/install");
    assert.equal(await agree(1, 0), 1);
    await filter("Page", "install");
    await shows(page.getByRole("alert"), "not a page's address");
    assert.equal(await page.getByRole("textbox", { name: "Page" }).inputValue(), "install");

    await page.getByLabel("Include listings").check();
    await filter("Page", "");
    assert.ok((await agree(61, 2)) > 1162);
    await page.getByLabel("Outcome").selectOption("denied");
    await filter("User", "سلمى");
    assert.equal(await agree(0, 1), 1);
    await filter("User", "nobody");
    await shows(page, "No event matches");
    assert.equal(await page.locator("#chart").count(), 0);
  },

  async oneInstant(page) {
    await signIn(page, `${given.origin}/console/audit?user=busy`);
    const pages = await onAllPages(page, "#events td code", "Older events");
    assert.deepEqual(pages, Array.from({ length: 120 }, (_, place) => `docs://handbook/v2/en/${119 - place}`));
  },

  async startKeeping(page) {
    await signIn(page);
    await link(page, "Questions").click();
    await shows(page, "Keeping is off");
    await page.getByLabel("Days to keep each").fill("90");
    await follow(button(page, "Start keeping"));
    await shows(page, "is kept for 90 days");
    await shows(page, "There are none so far");
  },

  async questions(page, open) {
    const listed = (): Promise<string[]> => page.getByRole("rowheader").allInnerTexts();
    await signIn(page, `${given.origin}/console/questions`);
    assert.deepEqual(await listed(), ["kubernetes", "<b>terraform</b>", "kubernetes helm", "أين المستودع", "كيف أنشر على kubernetes"]);
    assert.equal(await page.getByText("كيف أنشر").evaluate((text) => getComputedStyle(text).direction), "rtl");
    await page.getByLabel("Containing").fill("?");
    await follow(button(page, "Filter"));
    await shows(page.getByRole("alert"), "has no words");

    await page.getByLabel("Containing").fill("Kubernetes");
    await page.locator("[name=language]").selectOption("ar");
    await follow(button(page, "Filter"));
    assert.deepEqual(await listed(), ["كيف أنشر على kubernetes"]);
    // A deletion knows no language, so it shows the English ones too.
    await follow(link(page, "Delete questions…"));
    assert.equal((await listed()).length, 3);
    await follow(button(page, "Delete 3 questions"));
    await shows(page, "Those questions were deleted");
    const stale = await open();
    await signIn(stale, `${given.origin}/console/questions`);
    await follow(button(page, "Stop keeping"));
    await shows(page, "Keeping is off");
    await stale.getByLabel("Days to keep each").fill("7");
    await follow(button(stale, "Change"));
    await shows(stale, "Keeping is off");
    assert.equal(await stale.getByLabel("Days to keep each").inputValue(), "7");
    assert.deepEqual((await listed()).sort(), ["<b>terraform</b>", "أين المستودع"]);
  },

  async sources(page) {
    await signIn(page, `${given.origin}/console/sources`);
    await shows(page.locator("code"), "scopewell source sync");
    assert.ok(!(await page.locator("main").innerText()).includes("`"));
    assert.ok(!(await button(page, "Sync now").isVisible()));
    await page.getByText("Sync now…").click();
    await shows(page, "undoes the rollback");
    await follow(button(page, "Replace the live pages"));
    await shows(page, "about to be synced");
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
    await link(page, "Audit").click();
    assert.match(await page.locator("tr", { hasText: "upstream/approve" }).innerText(), /in files.*tools\/echo/s);
  },
});
