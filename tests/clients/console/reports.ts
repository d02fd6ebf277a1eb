// Deployments, View as, the audit log and upstreams, in Chromium.
import assert from "node:assert/strict";
import { button, byKeyboard, given, link, run, shows, signIn } from "./steps.ts";

await run({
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
});
