// What holds on every screen, in Chromium.
import assert from "node:assert/strict";
import { given, MARKUP, run, signIn } from "./steps.ts";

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
});
