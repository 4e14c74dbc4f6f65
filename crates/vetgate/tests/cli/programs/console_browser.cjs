// Uses the gateway's console in Chromium, as people would.
//
//   console_browser.cjs CHROMIUM GATEWAY_URL SCENARIO [ARGUMENT]
//
// It prints what the scenario returns. With SCREENSHOTS set, it saves each page in that folder.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const { chromium } = require("playwright-core");

const [executablePath, origin, scenario, argument] = process.argv.slice(2);
const DESKTOP = { width: 1280, height: 800 };
const PHONE = { width: 360, height: 740 };
const MARKUP = `<img src=x onerror="alert(1)"></textarea></pre>'\u202Egpj`;
const SHOWN = MARKUP.replace("\u202E", "<U+202E>");
const complaints = [];
let browser;

async function signIn(user, path, options = {}) {
  const page = await browser.newPage({ viewport: DESKTOP, baseURL: origin, ...options });
  page.setDefaultTimeout(120_000);
  await page.goto(path);
  await page.locator("[name=login]").fill(user);
  await page.keyboard.press("Enter");
  await page.waitForURL(origin + path);
  page.on("dialog", (dialog) => complaints.push(`a script ran: ${dialog.message()}`));
  page.on("console", (line) => /Content.Security.Policy/.test(line.text()) && complaints.push(line.text()));
  return page;
}

const button = (scope, name) => scope.getByRole("button", { name, exact: true });
const text = (page) => page.locator("main").innerText();

async function says(page, ...phrases) {
  const all = await text(page);
  for (const phrase of phrases) assert(all.includes(phrase), `no "${phrase}" in:\n${all}`);
}

async function leaves(page, act) {
  const loaded = page.waitForEvent("load");
  await act();
  await loaded;
}

const press = (page, name, scope = page) => leaves(page, () => button(scope, name).click());
const follow = (page, name) => leaves(page, () => page.getByRole("link", { name, exact: true }).first().click());
const enter = (page) => leaves(page, () => page.keyboard.press("Enter"));

async function tabTo(page, target) {
  for (let presses = 0; presses < 60; presses++) {
    await page.keyboard.press("Tab");
    const outline = await target.evaluate((it) => it === document.activeElement && getComputedStyle(it).outlineStyle);
    if (outline) return assert.equal(outline, "solid", "the focus is not visible");
  }
  assert.fail(`the keyboard does not reach ${target}`);
}

// What must hold of every page, at both widths.
async function inspect(page, name) {
  const before = page.viewportSize();
  for (const [size, viewport] of Object.entries({ desktop: DESKTOP, phone: PHONE })) {
    await page.setViewportSize(viewport);
    const faults = await page.evaluate(() => {
      const all = (selector) => [...document.querySelectorAll(selector)];
      const isOutside = (it) => it.checkVisibility() && it.getBoundingClientRect().right > innerWidth;
      return [
        ...all("main img, script, [style], [onerror]"),
        ...all("input:not([type=hidden]), select, textarea").filter((it) => it.labels.length === 0),
        ...all(".card, .button, .badge, nav a, td, pre").filter(isOutside),
        ...all("main").filter((it) => /[\u202E\u200B]/.test(it.textContent) || all("h1").length !== 1),
      ].map((it) => it.outerHTML.slice(0, 200));
    });
    assert.deepEqual(faults, [], `${name} on a ${size}`);
    const folder = process.env.SCREENSHOTS;
    if (folder) await page.screenshot({ path: `${folder}/${name}-${size}.png`, fullPage: true, caret: "initial" });
  }
  await page.setViewportSize(before);
}

const scenarios = {
  // With the keyboard alone.
  async submit() {
    const page = await signIn("ann", "/submissions");
    await inspect(page, "no-submissions");
    await tabTo(page, page.getByRole("link", { name: "Skip to content" }));
    await page.keyboard.press("Enter");
    await page.keyboard.press("Tab");
    await enter(page);
    const typed = { name: "notes", server: "npx -y notes ${HOME}", reason: MARKUP };
    for (const [name, value] of Object.entries(typed)) {
      await tabTo(page, page.locator(`[name=${name}]`));
      await page.keyboard.insertText(value);
    }
    await tabTo(page, button(page, "Submit for review"));
    await enter(page);
    await says(page, "Not submitted", "no variable");
    await inspect(page, "submit");
    await tabTo(page, page.locator("[name=server]"));
    await page.keyboard.insertText(argument);
    await enter(page);
    await says(page, "Waiting for an approver", argument, SHOWN);
    assert.equal(await button(page, "Start the review").count(), 0);
    await inspect(page, "submitted");
    return new URL(page.url()).pathname;
  },

  async review() {
    const page = await signIn("approver1", argument);
    await press(page, "Start the review");
    await page.locator(".verdict, .notice.bad").waitFor();
    await page.waitForLoadState();
    await says(page, "This sheet is not signed", "<b>notes</b>");
    assert.notEqual(await page.locator(".verdict h2").innerText(), "CONNECT");
    await inspect(page, "review");
    const decide = async (place, choice) => {
      await place.locator("> details > summary").click();
      await place.locator("> details [name=evidence]").fill(`It's fine; $(echo no) ${MARKUP}`);
      await press(page, choice, place);
    };
    const findings = page.locator(".finding:has(form):not(:has(.badge.good))");
    assert((await findings.count()) > 0, "there is nothing to triage");
    while (await findings.count()) await decide(findings.first(), "False alarm");
    await says(page, "review it again");
    await press(page, "Review again");
    await page.locator(".verdict, .notice.bad").waitFor();
    await page.waitForLoadState();
    const open = page.locator("article:has(> .row > .badge.warn)");
    while (await open.count()) await decide(open.first(), "Pass");
    assert.equal(await page.locator(".verdict h2").innerText(), "CONNECT", await text(page));
    await follow(page, "By domain");
    await says(page, "Identity and policy enforcement", "approver1@example.com", SHOWN);
    await inspect(page, "reviewed");
    return page.locator("#commands").innerText();
  },

  async follow() {
    const page = await signIn("ann", argument);
    await says(page, "A signed sheet admits this code");
    await follow(page, "notes");
    await says(page, "/mcp/notes", "echo");
    await inspect(page, "member-server");
    const stranger = await signIn("bo", argument);
    await says(stranger, "Not found");
  },

  async approve() {
    const requester = await signIn("approver1", argument);
    await says(requester, "someone other than its requester", "<img src=x", "<U+202E>", "0 of 2 approved", "end of it");
    assert.equal(await button(requester, "Allow").count(), 0);

    const first = await signIn("approver2", "/approvals");
    await inspect(first, "approvals");
    await tabTo(first, first.getByRole("link", { name: "create_refund" }));
    await enter(first);
    await tabTo(first, first.getByLabel("Comment"));
    await first.keyboard.insertText(MARKUP);
    await tabTo(first, button(first, "Allow"));
    await enter(first);
    await says(first, "1 of 2 approved", "You have approved this call already", SHOWN);
    await inspect(first, "approval");

    const second = await signIn("approver3", argument, { viewport: PHONE, javaScriptEnabled: false });
    await press(second, "Allow");
    await says(second, "2 of 2 approved");
  },

  async search() {
    const page = await signIn("viewer1", "/audit");
    await inspect(page, "audit");
    await tabTo(page, page.getByRole("searchbox"));
    await page.keyboard.type("ONERROR");
    await enter(page);
    await says(page, "approver2@example.com", SHOWN);
    assert(!(await text(page)).includes("sign-in"));
    const saving = page.waitForEvent("download");
    await page.getByRole("link", { name: "Export CSV" }).click();
    const csv = fs.readFileSync(await (await saving).path(), "utf8");
    assert.equal(csv.trim().split("\r\n").length, 1 + (await page.locator("tbody tr").count()));
    await page.getByRole("searchbox").fill("nothing has this");
    await enter(page);
    await says(page, "No record fits");
  },

  async administer() {
    const page = await signIn("admin1", "/");
    await inspect(page, "overview");
    for (const section of ["Usage", "Keys", "Servers"]) {
      await follow(page, section);
      await inspect(page, section.toLowerCase());
    }
    await says(page, "shadow", "<i>odd</i>");
    await follow(page, "demo");
    await inspect(page, "sheet");
    await follow(page, "What changed");
    assert.deepEqual(await page.locator("pre del, pre ins").allInnerTexts(), ["notes", "<u>rewritten</u>"]);
    await inspect(page, "diff");
    await follow(page, "demo");
    await page.getByLabel("Reason").fill(MARKUP);
    await press(page, "Revoke for everyone");
    await says(page, "was revoked by admin1@example.com", SHOWN);
    await press(page, "Lift the revocation");
    await says(page, "Revoke for everyone");

    await follow(page, "Keys");
    await page.getByLabel("Name").fill("nightly");
    await press(page, "Issue");
    const secret = await page.locator("#secret").innerText();
    await inspect(page, "key-issued");
    const status = async () => (await fetch(`${origin}/api/v1/me`, { headers: { authorization: `Bearer ${secret}` } })).status;
    assert.equal(await status(), 200);
    await press(page, "Remove nightly");
    assert(!(await text(page)).includes("nightly"));

    await page.goto("/account");
    await inspect(page, "account");
    await press(page, "Sign out");
    await says(page, "You are signed out");
    await inspect(page, "signed-out");
  },
};

async function main() {
  const args = ["--disable-background-networking", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  browser = await chromium.launch({ executablePath, args });
  try {
    process.stdout.write((await scenarios[scenario]()) ?? "");
    assert.deepEqual(complaints, []);
  } finally {
    await browser.close();
  }
}

main();
