// The reader site, in Chromium.
import assert from "node:assert/strict";
import type { Locator, Page } from "playwright-core";
import { button, given, link, run, shows, signIn } from "./steps.ts";

const style = (place: Locator, property: string): Promise<string> => place.first().evaluate((element, name) => getComputedStyle(element).getPropertyValue(name), property);

// Where the first letter of `text` stands, from the left.
const leftOf = (place: Locator, text: string): Promise<number> =>
  place.evaluate((element, wanted) => {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (walker.nextNode() && !walker.currentNode.textContent?.includes(wanted));
    const start = walker.currentNode.textContent?.indexOf(wanted) ?? 0;
    const range = document.createRange();
    range.setStart(walker.currentNode, start);
    range.setEnd(walker.currentNode, start + 1);
    return range.getBoundingClientRect().left;
  }, text);

async function isAtSection(page: Page, heading: string): Promise<void> {
  assert.equal(await page.locator("article :target").innerText(), heading);
}

async function choose(page: Page, menu: "versions" | "languages", name: string): Promise<void> {
  await page.locator(`#scopewell-${menu} summary`).click();
  await page.locator(`#scopewell-${menu}`).getByRole("link", { name }).click();
}

await run({
  async browsing(_, open) {
    const page = await open({ javaScriptEnabled: false });
    await page.goto(`${given.origin}/console`);
    await page.getByLabel("Key").fill(given.key);
    await button(page, "Sign in").click();
    await link(page, "handbook").click();
    await link(page, "Start reading").click();
    await shows(page, "Invoices come monthly");
    assert.equal(await page.locator("[rel=prev]").count(), 0);
    await page.locator("[rel=next]").click();
    await shows(page, "Run the new installer");
    assert.deepEqual(await page.locator(".sidebar a").allInnerTexts(), ["Billing", "Install", "Only in English"]);
    assert.equal(await page.locator(".sidebar [aria-current=page]").innerText(), "Install");

    await choose(page, "versions", "v1 old");
    await shows(page, "Run the old installer");
    await shows(page, "You are reading an old version");
    await choose(page, "languages", "العربية");
    await shows(page, "شغّل المثبت القديم");
    await page.getByRole("link", { name: "انتقل إلى الإصدار الحالي" }).click();
    await shows(page, "شغّل المثبت الجديد");
    await page.goto(`${given.origin}/read/handbook/v2/en/billing`);
    await choose(page, "languages", "العربية not translated");
    await link(page, "ابدأ القراءة").waitFor();

    assert.equal((await page.goto(`${given.origin}/read/handbook/v2/ar/billing`))?.status(), 404);
    await shows(page, "الصفحة غير موجودة");
    await page.locator("main").getByRole("link", { name: "English" }).click();
    await shows(page, "Invoices come monthly");

    await page.setViewportSize({ width: 360, height: 700 });
    await page.goto(given.cited.split("#")[0] ?? "");
    await page.locator("details.outline summary").click();
    await page.locator("details.outline").getByRole("link", { name: "الجدول" }).click();
    await isAtSection(page, "الجدول");
    assert.ok(await page.locator(".sidebar").isHidden());
    await button(page, "المحتويات").click();
    await page.locator(".sidebar").getByRole("link", { name: "التثبيت" }).click();
    await shows(page, "شغّل المثبت الجديد");
  },

  async sectionWithKey(_, open) {
    const page = await open({ javaScriptEnabled: false });
    await page.goto(`${given.origin}/t/default/read/handbook/v2/ar/الإعدادات#الجدول`);
    await button(page, "سجّل الدخول إن كان لديك حساب").click();
    await button(page, "English").click();
    await page.getByLabel("Key").fill("swk_wrong");
    await button(page, "Sign in").click();
    await shows(page, "unknown, expired or revoked");
    await page.getByLabel("Key").fill(given.key);
    await button(page, "Sign in").click();
    await isAtSection(page, "الجدول");
  },

  async provider(page) {
    // A provider's own form ends the chain of redirects that a browser would carry the section along.
    await page.setExtraHTTPHeaders({ "x-asks": "yes" });
    await page.goto(`${given.origin}/read/handbook/v2/en/install#proxy`);
    await link(page, "Continue with corp").click();
    await button(page, "Go on").click();
    await isAtSection(page, "Proxy");
    await page.goto(given.cited);
    await shows(page, "marmalade");
    await page.getByText("corp:user-1").click();
    await link(page, "Console").click();
    await link(page, "Access").click();
    await link(page, "Users").click();
    await shows(page, "from the provider");
    assert.equal((await page.goto(`${given.origin}/console/callback?code=a&state=b`))?.status(), 401);
  },

  async arabic(page) {
    await signIn(page, given.cited);
    const article = page.locator("article");
    await shows(page, "شغّل");
    await page.getByRole("navigation", { name: "في هذه الصفحة" }).waitFor();
    await shows(article, "وصف الإعدادات");
    const directions = [article.getByText("شغّل الأمر"), article.locator("p code"), article.locator("pre"), article.getByText("Not translated yet"), article.getByText("Scopewell يقرأ")];
    assert.deepEqual(await Promise.all(directions.map((place) => style(place, "direction"))), ["rtl", "ltr", "ltr", "ltr", "rtl"]);
    const withFlag = article.locator("p", { hasText: "--dry-run" });
    assert.ok((await leftOf(withFlag, "--dry")) < (await leftOf(withFlag, "dry-run")), "the dashes stand before the flag");

    assert.equal(await article.locator(".callout.warning .label").innerText(), "تحذير");
    assert.equal(await article.locator("figcaption").innerText(), "config.toml");
    assert.notEqual(await style(article.locator("pre span"), "color"), await style(article.locator("pre"), "color"));
    await page.emulateMedia({ colorScheme: "dark" });
    assert.equal(await article.locator("img").evaluate((image: HTMLImageElement) => image.naturalWidth), 1);
    assert.equal(await style(article.locator("img"), "background-color"), "rgb(255, 255, 255)");
    await page.setViewportSize({ width: 360, height: 700 });
    assert.equal(await article.locator("td code").first().evaluate((code) => code.getClientRects().length), 1);
    assert.ok(await article.locator(".table").evaluate((table) => table.scrollWidth > table.clientWidth));

    await article.getByRole("link", { name: "التثبيت" }).click();
    await shows(page, "المثبت الجديد");
  },

  async search(page) {
    await page.goto(`${given.origin}/t/default/read/`);
    await page.getByRole("searchbox").fill("proxies");
    await page.keyboard.press("Enter");
    const hits = page.locator(".hits li");
    await hits.first().waitFor();
    assert.equal(await hits.count(), 20);
    assert.equal(await hits.first().locator("p").innerText(), "Set the proxy here, with --flag.");
    assert.equal(await hits.first().locator("mark").innerText(), "proxy");
    const first = await hits.locator("a").allInnerTexts();
    await link(page, "Next").click();
    await link(page, "Previous").waitFor();
    assert.equal(new Set([...first, ...(await hits.locator("a").allInnerTexts())]).size, 25);
    await hits.first().getByRole("link", { name: "› Network" }).click();
    await isAtSection(page, "Network");

    await page.goto(`${given.origin}/t/default/read/?query=التثبيت`);
    assert.equal(await style(hits, "direction"), "rtl");
    await shows(hits.first(), "العربية");
    assert.ok(!(await page.locator("main").innerText()).includes("language was changed"));
    await page.getByLabel("Language").selectOption({ label: "English" });
    await button(page, "Search").click();
    await shows(page, "No page matches");
    await page.locator("main").getByRole("link", { name: "العربية" }).click();
    await shows(page.locator(".hits"), "المثبت");
    await page.goto(`${given.origin}/t/default/read/?query=marmalade`);
    await shows(page, "No page matches");
  },
});
