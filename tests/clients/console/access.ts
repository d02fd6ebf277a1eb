// Keys, users, invitations, connected clients and lockdown, in Chromium.
import assert from "node:assert/strict";
import type { Locator, Page } from "playwright-core";
import { button, byKeyboard, given, link, mcpStatus, run, shows, signIn } from "./steps.ts";

const ACCESS = `${given.origin}/console/access`;

const rowOf = (page: Page, text: string): Locator => page.locator("tbody tr", { has: page.locator("th", { hasText: text }) });
const box = (page: Page, name: string): Locator => page.getByRole("checkbox", { name, exact: true });
const words = async (place: Locator): Promise<string> => (await place.innerText()).replace(/\s+/g, " ");

async function openMenu(row: Locator, name: string): Promise<Locator> {
  await row.locator("summary", { hasText: name }).click();
  return row.locator("details[open] form");
}

// With the built-in sign-in on, the field for a key is not the first.
async function signInBesidePasskey(page: Page, address: string): Promise<void> {
  await page.goto(address);
  await page.getByLabel("Or use a key").fill(given.key);
  await button(page, "Sign in").click();
  await button(page, "Sign out").waitFor();
}

// What another admin does meanwhile.
async function operate<Result>(operation: string, body: object = {}): Promise<Result> {
  const headers = { authorization: `Bearer ${given.key}`, "content-type": "application/json" };
  const response = await fetch(`${given.origin}/api/v1/${operation}`, { method: "POST", headers, body: JSON.stringify(body) });
  assert.equal(response.status, 200, operation);
  return (await response.json()) as Result;
}

interface User {
  role: string;
  projects: string[] | null;
  groups: string[];
  disabled: boolean;
  projects_from_issuer: boolean;
  groups_from_issuer: boolean;
}

async function stored(user: string): Promise<User> {
  const [found] = (await operate<{ users: User[] }>("user/list", { user })).users;
  assert.ok(found);
  return found;
}

const keysOf = async (filter: string): Promise<number> => (await operate<{ keys: unknown[] }>("key/list", { filter })).keys.length;

// The second click comes after the server has acted on the first, and before its answer has arrived.
async function doubleClick(page: Page, target: Locator): Promise<void> {
  await target.scrollIntoViewIfNeeded();
  const place = await target.boundingBox();
  assert.ok(place);
  const click = (): Promise<void> => page.mouse.click(place.x + place.width / 2, place.y + place.height / 2);
  let sent = 0;
  await page.route("**/console/do/**", async (route) => {
    if (++sent > 1) return route.continue();
    await route.fetch({ maxRedirects: 0 });
    await click();
  });
  await Promise.all([page.waitForEvent("load"), click()]);
  await page.unrouteAll({ behavior: "ignoreErrors" });
  assert.equal(sent, 2);
}

await run({
  async keys(page) {
    await page.goto(`${given.origin}/console`);
    await page.getByLabel("Key").fill("swk_wrong");
    await button(page, "Sign in").click();
    await shows(page, "unknown, expired or revoked");
    await signIn(page);
    await byKeyboard(page, link(page, "Access"));
    await byKeyboard(page, page.getByText("Create a key"));
    await page.locator("[name=user]:focus").waitFor();
    await page.keyboard.type("partner");
    await byKeyboard(page, button(page, "Create"));
    const first = await page.getByLabel("Secret").inputValue();
    assert.equal(await mcpStatus(first), 200);

    await byKeyboard(page, link(page, "Done"));
    const row = rowOf(page, "partner").first();
    await byKeyboard(page, row.getByText("Rotate", { exact: true }));
    await row.getByRole("combobox").selectOption("0s");
    await byKeyboard(page, button(row, "Issue the new key"));
    const second = await page.getByLabel("Secret").inputValue();
    assert.deepEqual([await mcpStatus(first), await mcpStatus(second)], [401, 200]);

    await link(page, "Done").click();
    await link(page, "Projects").click();
    await link(page, "Lockdown").click();
    await shows(page, "It does not lock you out");
    await button(page, "Stop serving default now").click();
    await shows(page, "is in lockdown");
    assert.equal(await mcpStatus(second), 403);
    await button(page, "End the lockdown").click();
    await link(page, "Keys").click();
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

  async twice(page) {
    await signInBesidePasskey(page, `${ACCESS}/new-key`);
    await page.getByLabel("User").fill("partner");
    await doubleClick(page, button(page, "Create"));
    await shows(page, "It made only this one key");
    const first = await page.getByLabel("Secret").inputValue();
    await page.reload();
    assert.deepEqual([await page.getByLabel("Secret").inputValue(), await mcpStatus(first), await keysOf("partner")], [first, 200, 1]);

    await link(page, "Done").click();
    const rotation = await openMenu(rowOf(page, "partner"), "Rotate");
    await rotation.getByRole("combobox").selectOption("0s");
    await doubleClick(page, button(rotation, "Issue the new key"));
    const second = await page.getByLabel("Secret").inputValue();
    assert.deepEqual([await mcpStatus(first), await mcpStatus(second), await keysOf("partner")], [401, 200, 2]);

    // The same entries in a form that was opened anew are meant.
    await page.goto(`${ACCESS}/new-key`);
    await page.getByLabel("User").fill("partner");
    await button(page, "Create").click();
    await page.getByLabel("Secret").waitFor();
    assert.equal(await keysOf("partner"), 3);

    await page.goto(`${ACCESS}/invitations/new`);
    await page.getByLabel("Person").fill("amal");
    await doubleClick(page, button(page, "Invite"));
    const invitation = await page.getByLabel("Link").inputValue();
    assert.equal(await keysOf("amal"), 1);

    await page.goto(`${ACCESS}/users/new`);
    await page.getByLabel("Name", { exact: true }).fill("badr");
    await doubleClick(page, button(page, "Add"));
    await shows(page, "The user was added");
    await shows(page, "applied only the first time");
    await doubleClick(page, button(await openMenu(rowOf(page, "badr"), "Cut off"), "Disable"));
    await shows(page, "The user was disabled");

    await page.goto(invitation);
    await shows(page, "You are invited as");
  },

  async stale(page) {
    await operate("user/add", { user: "badr", role: "admin" });
    await signIn(page, `${ACCESS}/users`);
    await rowOf(page, "badr").getByRole("link", { name: "Edit" }).click();
    await page.getByLabel("Only these groups").check();
    await box(page, "staff").check();
    await operate("user/set", { user: "badr", role: "reader" });
    await button(page, "Save").click();
    await shows(page, "badr was changed meanwhile, and now has: the role reader");
    assert.deepEqual([await page.getByLabel("Role").inputValue(), await box(page, "staff").isChecked(), (await stored("badr")).groups], ["reader", true, []]);
    await button(page, "Save").click();
    await shows(page, "The user's access was changed");
    const saved = await stored("badr");
    assert.deepEqual([saved.role, saved.groups], ["reader", ["staff"]]);

    for (const [action, role] of [["Sign out everywhere", "author"], ["Disable", "auditor"]] as const) {
      const menu = await openMenu(rowOf(page, "badr"), "Cut off");
      await operate("user/set", { user: "badr", role });
      await button(menu, action).click();
      await shows(page, `now has: the role ${role}; all projects; the group staff; the status enabled.`);
      await link(page, "Go back").click();
    }
    await button(await openMenu(rowOf(page, "badr"), "Cut off"), "Disable").click();
    await shows(page, "The user was disabled");
    await operate("user/set", { user: "badr", role: "admin" });
    await button(page, "Enable").click();
    await shows(page, "now has: the role admin");
    assert.equal((await stored("badr")).disabled, true);
    await link(page, "Go back").click();
    await button(page, "Enable").click();
    await shows(page, "The user was enabled");

    const leaked = await operate<{ id: string }>("key/create", { user: "partner" });
    await page.goto(ACCESS);
    const revocation = await openMenu(rowOf(page, leaked.id), "Revoke");
    const replacement = await operate<{ id: string; secret: string }>("key/rotate", { id: leaked.id });
    await button(revocation, "Revoke this key").click();
    await shows(page, `would not end its replacement ${replacement.id}`);

    await link(page, "Go back").click();
    const rotation = await openMenu(rowOf(page, replacement.id), "Rotate");
    await operate("key/rotate", { id: replacement.id });
    await button(rotation, "Issue the new key").click();
    await shows(page, "That key's status is rotated");
    assert.equal(await keysOf("partner"), 3);

    await page.goto(`${ACCESS}/lockdown`);
    await operate("user/add", { user: "meanwhile" });
    await button(page, "Stop serving default now").click();
    await shows(page, "is in lockdown");
    await operate("lockdown", { on: false });
    await operate("lockdown", { on: true });
    await button(page, "End the lockdown").click();
    await shows(page, "were changed meanwhile");
    assert.equal(await mcpStatus(replacement.secret), 403);
    await link(page, "Go back").click();
    await button(page, "End the lockdown").click();
    await button(page, "Stop serving default now").waitFor();
    assert.equal(await mcpStatus(replacement.secret), 200);
  },

  async limits(page) {
    await signIn(page, `${ACCESS}/new-key`);
    await page.getByLabel("User").fill("شريك");
    await page.getByLabel("Client").fill("Helpdesk");
    await page.getByLabel("Lasts").selectOption("1 year");
    await page.getByLabel("Only these versions").check();
    assert.deepEqual(await page.getByRole("checkbox").evaluateAll((boxes: HTMLInputElement[]) => boxes.map((own) => own.value)), ["v2", "v1"]);
    await button(page, "Create").click();
    await shows(page, "No versions are chosen");

    await page.getByLabel("Other versions").fill("2");
    await page.getByLabel("Only these languages").check();
    await box(page, "ar").check();
    await page.getByLabel("Other languages").fill("english");
    await page.getByLabel("Only these projects").check();
    await page.getByLabel("Other projects").fill("all");
    await button(page, "Create").click();
    await shows(page, "did you mean v2?");
    await shows(page, "does not mean all projects");
    await page.getByLabel("although no published page matches yet").check();
    await button(page, "Create").click();
    await shows(page, "The field languages is wrong: a language must be a tag");
    assert.equal(await page.locator("[aria-invalid]").getAttribute("name"), "languages");
    const kept = await Promise.all(["User", "Client", "Lasts", "Other projects", "Other languages"].map((label) => page.getByLabel(label).inputValue()));
    assert.deepEqual([kept, await box(page, "ar").isChecked()], [["شريك", "Helpdesk", "8760h", "all", "english"], true]);

    // What was confirmed does not pass for another name.
    await page.getByLabel("Other languages").fill("fr");
    await button(page, "Create").click();
    await shows(page, "No published page has the language fr");
    assert.equal(await keysOf("شريك"), 0);
    await page.getByLabel("although no published page matches yet").check();
    await button(page, "Create").click();
    await page.getByLabel("Secret").waitFor();
    await shows(page, "did you mean v2?");
    await link(page, "Done").click();
    assert.match(await words(rowOf(page, "شريك")), /Helpdesk reads nothing .* project all version 2 languages ar fr/);
    assert.match(await words(rowOf(page, "admin")), /active admin all projects/);

    await link(page, "Create a key").click();
    await page.getByLabel("User").fill("شريك");
    await page.getByLabel("Only these projects").check();
    await box(page, "handbook").check();
    await button(page, "Create").click();
    await shows(page, "more than its user شريك: the project handbook");
    assert.ok(await box(page, "handbook").isChecked());

    await page.goto(`${ACCESS}/users`);
    assert.match(await words(rowOf(page, "شريك")), /a limit matches nothing .* project all/);
    await rowOf(page, "شريك").getByRole("link", { name: "Edit" }).click();
    await box(page, "handbook").check();
    await box(page, "all on no page").uncheck();
    await button(page, "Save").click();
    assert.match(await words(rowOf(page, "شريك")), /enabled reader project handbook no group/);
    await rowOf(page, "شريك").getByRole("link", { name: "Edit" }).click();
    await page.getByLabel("All projects").check();
    await button(page, "Save").click();
    await shows(page, "The user's access was changed");
    assert.equal((await stored("شريك")).projects, null);

    await operate("user/add", { user: "amal", follow_issuer: true, projects: ["handbook"], groups: ["staff"] });
    await operate("user/set", { user: "amal", follow_issuer: true, groups: ["staff"] });
    await page.goto(`${ACCESS}/users/edit?user=amal`);
    await page.getByLabel("Only these projects").check();
    await box(page, "handbook").check();
    await page.getByLabel("The groups that their provider gives").check();
    await button(page, "Save").click();
    await shows(page, "The user's access was changed");
    const amal = await stored("amal");
    assert.deepEqual([amal.projects, amal.projects_from_issuer, amal.groups_from_issuer], [["handbook"], false, true]);
  },

  async states(page) {
    await signInBesidePasskey(page, ACCESS);
    for (const [user, state] of [
      ["healthy", /Helpdesk active reader/],
      ["disabled", /unnamed user disabled/],
      ["signed-out", /user signed out/],
      ["overdue", /active rotation overdue/],
      ["bound", /reads nothing Its deployment dep_\w+ has been replaced/],
      ["demoted", /Its user no longer has the role author/],
      ["emptied", /reads nothing No published page is within both/],
      ["staging", /reads nothing It works only in the environment staging/],
    ] as const) {
      assert.match(await words(rowOf(page, user)), state);
    }
    const old = rowOf(page, "rotating").last();
    assert.match(await words(old), /in overlap Replaced by key_/);
    await old.getByRole("link", { name: /^key_/ }).click();
    await page.waitForURL(/filter=key_/);
    assert.match(await words(page.locator("tbody")), /^rotating key_\w+ logged as key_\w+ active/);

    await link(page, "Invitations").click();
    await rowOf(page, "amal").waitFor();
    assert.match(await words(page.locator("tbody")), /^amal key_\w+ waiting Its link works until/);
    await button(await openMenu(rowOf(page, "amal"), "Revoke"), "Revoke this invitation").click();
    await shows(page, "The invitation was revoked");
    await shows(rowOf(page, "amal"), "revoked");
    await link(page, "Connected clients").click();
    assert.match(await words(rowOf(page, "healthy")), /مساعد الدعم .* active key_/);
    await button(page, "Disconnect").click();
    await shows(rowOf(page, "healthy"), "disconnected");
  },

  async pages(page) {
    for (let number = 100; number < 160; number++) await operate("key/create", { user: `a&b ${number}` });
    await signIn(page);
    for (const list of [ACCESS, `${ACCESS}/users`]) {
      await page.goto(list);
      await page.getByRole("searchbox").fill("a&b");
      await button(page, "Filter").click();
      await page.waitForURL(/filter=/);
      const names = (): Promise<string[]> => page.locator("tbody th bdi").allInnerTexts();
      const first = await names();
      await link(page, "Next page").click();
      await link(page, "First page").waitFor();
      const second = await names();
      assert.deepEqual([first.length, second.length, new Set([...first, ...second]).size, await link(page, "Next page").count()], [50, 10, 60, 0]);
      await link(page, "First page").click();
      await link(page, "Next page").waitFor();
      assert.deepEqual([await names(), await page.getByRole("searchbox").inputValue()], [first, "a&b"]);
    }
    await link(page, "Next page").click();
    await rowOf(page, "a&b 159").getByRole("link", { name: "Edit" }).click();
    await button(page, "Save").click();
    await shows(page, "The user's access was changed");
    assert.equal(await page.locator("tbody tr").count(), 10);

    await page.goto(`${ACCESS}?users_after=a%26b+157&filter=a%26b`);
    assert.deepEqual(await page.locator("tbody th bdi").allInnerTexts(), ["a&b 158", "a&b 159"]);
    await page.goto(`${ACCESS}#lockdown`);
    await page.locator(":target").click();
    await button(page, "Stop serving default now").waitFor();
  },

  async lockout(page) {
    await operate("key/create", { user: "partner" });
    // None of these lets anyone manage.
    await operate("key/create", { user: "limited", role: "admin", projects: ["handbook"] });
    await operate("user/add", { user: "keyless", role: "admin" });
    await signIn(page, ACCESS);
    assert.equal(await (await openMenu(rowOf(page, "partner"), "Revoke")).locator(".banner").count(), 0);
    await page.reload();
    const own = rowOf(page, "signed in with this");
    const rotation = await openMenu(own, "Rotate");
    assert.match(await words(rotation), /You are signed in with this key.* the only way in for any admin/);
    assert.equal(await rotation.locator("[value='0s']").count(), 0);
    const revocation = await openMenu(own, "Revoke");
    await shows(revocation, "No admin could sign in afterwards");
    await button(revocation, "Revoke this key").click();
    await revocation.locator(":invalid:focus").waitFor();
    await page.goto(`${ACCESS}/users`);
    await shows(await openMenu(rowOf(page, "you"), "Cut off"), "No admin could sign in afterwards");
    await rowOf(page, "you").getByRole("link", { name: "Edit" }).click();
    await page.locator("select[name=role]").selectOption("author");
    await shows(page, "No admin could sign in afterwards");

    await operate("key/create", { user: "second", role: "admin" });
    await page.goto(ACCESS);
    assert.match(await words(await openMenu(own, "Revoke")), /you will be signed out\. Revoke/);
    await page.goto(`${ACCESS}/users`);
    assert.match(await words(await openMenu(rowOf(page, "you"), "Cut off")), /^This is you\. You will be signed out/);
    await rowOf(page, "you").getByRole("link", { name: "Edit" }).click();
    await page.locator("select[name=role]").selectOption("reader");
    await button(page, "Save").click();
    await shows(page, "This would take away your own admin role");
    assert.equal((await stored("admin")).role, "admin");
    await page.getByLabel("I mean to give up the admin role").check();
    await button(page, "Save").click();
    await page.waitForURL(/\/read\//);
    assert.equal((await page.goto(ACCESS))?.status(), 403);
    assert.deepEqual(await page.getByRole("navigation", { name: "Console" }).getByRole("link").allInnerTexts(), ["Docs"]);
  },

  async help(page, open) {
    const reader = await operate<{ secret: string }>("key/create", { user: "partner" });
    const partner = await open();
    await partner.goto(ACCESS);
    await partner.getByLabel("Key").fill(reader.secret);
    await button(partner, "Sign in").click();
    await shows(partner, "Not allowed");
    await operate("lockdown", { on: true });
    await partner.reload();
    await shows(partner, "The documentation is paused");
    assert.doesNotMatch(await words(partner.locator("main")), /scopewell|`/);

    await signIn(page, `${ACCESS}/new-key`);
    await page.getByLabel("User").fill("x");
    await page.getByLabel("Only these versions").check();
    await page.getByLabel("Other versions").fill("<i>1");
    await button(page, "Create").click();
    assert.equal(await page.locator(".picker .banner code").innerText(), "<i>1");
    assert.equal(await page.locator("main i").count(), 0);
  },
});
