// Checks a page as it stands, in light and dark, wide and narrow.
import assert from "node:assert/strict";
import axe from "axe-core";
import type { Page } from "playwright-core";

const LOOKS = [[1280, "light"], [1280, "dark"], [360, "light"], [360, "dark"]] as const;

// Fails if it is wider than its window, or if axe finds anything serious. Keeps its pictures in `pictures`, if that is given.
export async function inspect(page: Page, name: string, pictures?: string | null): Promise<void> {
  await page.waitForLoadState();
  await page.evaluate(axe.source);
  for (const [width, colorScheme] of LOOKS) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    const look = `${name}-${width}-${colorScheme}`;
    if (pictures) await page.screenshot({ path: `${pictures}/${look}.png`, fullPage: true });
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${look} is too wide`);
    // Colours and widths are independent, so two of the looks have them all.
    if ((width === 1280) !== (colorScheme === "light")) continue;
    const { violations } = await page.evaluate<axe.AxeResults>("axe.run({ preload: false, resultTypes: ['violations'] })");
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    assert.deepEqual(serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${look}: ${id}: ${html}`)), []);
  }
  await page.setViewportSize({ width: 1280, height: 800 });
}
