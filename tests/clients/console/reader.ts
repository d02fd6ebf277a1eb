// The reader site, in Chromium.
import assert from "node:assert/strict";
import { given, link, run, shows, signIn } from "./steps.ts";

await run({
  async provider(page) {
    await page.goto(given.cited);
    await link(page, "Continue with corp").click();
    await shows(page, "marmalade");
    await shows(page, "corp:user-1");
    await link(page, "Access").click();
    await shows(page.locator("#users"), "from the provider");
    assert.equal((await page.goto(`${given.origin}/console/callback?code=a&state=b`))?.status(), 401);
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
});
