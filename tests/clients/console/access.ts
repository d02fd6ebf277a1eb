// Keys, users and lockdown, in Chromium.
import assert from "node:assert/strict";
import { button, byKeyboard, given, link, mcpStatus, run, shows, signIn } from "./steps.ts";

await run({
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
});
