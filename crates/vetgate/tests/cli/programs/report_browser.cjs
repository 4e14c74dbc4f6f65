// Opens review reports in Chromium.
//
//   report_browser.cjs CHROMIUM URL FILE…
//
// URL is a page on loopback that must get no request. It prints, as JSON, what each file shows.
const assert = require("node:assert/strict");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const [executablePath, url, ...files] = process.argv.slice(2);
const VIEWS = [
  [{ width: 1280, height: 800 }, "light"],
  [{ width: 360, height: 740 }, "dark"],
];

function faultsOfPage() {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const isOutside = (it) => it.getBoundingClientRect().right > innerWidth;
  const hasHandler = (it) => it.getAttributeNames().some((name) => name.startsWith("on"));
  const leadsNowhere = (it) => !/^#[\w-]+$/.test(it.getAttribute("href")) || !all(it.hash).length;
  return [
    ...all("script, img, iframe, link, form, base, body style, body meta, [src], [style]"),
    ...all("*").filter(hasHandler),
    ...all("[href]").filter(leadsNowhere),
    ...all(".card, .badge, .stamp, .mark, h1, li, tbody th, td, pre").filter(isOutside),
    ...all("html").filter((it) => it.scrollWidth > innerWidth || all("h1").length !== 1),
    ...all("html").filter((it) => /\p{Cf}|[^\P{Cc}\n\t]/u.test(it.textContent)),
  ].map((it) => it.outerHTML.slice(0, 200));
}

function shown() {
  const text = (it) => it.textContent.trim().replace(/\s+/g, " ");
  const rows = [...document.querySelectorAll("tbody")].flatMap((row) => {
    const words = (cell) => (cell.children.length ? [...cell.children].map(text).join(", ") : text(cell));
    const cells = [...row.querySelectorAll("td[data-label]")].map((it) => [it.dataset.label, words(it)]);
    return [...row.querySelectorAll("code")].map((name) => [text(name), Object.fromEntries(cells)]);
  });
  const limits = [...document.querySelectorAll(".walls li")].map((it) => [text(it.children[0]), text(it)]);
  const summary = document.querySelector("#summary");
  return {
    text: text(document.body),
    summary: text(summary),
    summaryEnd: summary.getBoundingClientRect().bottom,
    rows: document.querySelectorAll("tbody").length,
    limits: Object.fromEntries(limits),
    tools: Object.fromEntries(rows),
  };
}

// The policy is switched off, so that only the escaping is tried.
async function read(page, file) {
  const address = pathToFileURL(file).href;
  const events = [];
  page.on("request", (request) => request.url() === address || events.push(`asked for ${request.url()}`));
  page.on("dialog", (dialog) => events.push(`a script ran: ${dialog.message()}`) && dialog.dismiss());
  await page.goto(address);
  const result = await page.evaluate(shown);
  for (const [viewport, colorScheme] of VIEWS) {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    assert.deepEqual(await page.evaluate(faultsOfPage), [], `${file} at ${viewport.width}`);
  }
  assert.deepEqual(events, []);
  return result;
}

// And here only the policy: markup that did get in could neither run nor load anything.
async function tryPolicy(page, file) {
  await page.goto(pathToFileURL(file).href);
  const refused = await page.evaluate((url) => {
    const directives = new Set();
    return new Promise((resolve) => {
      document.addEventListener("securitypolicyviolation", (event) => {
        if (directives.add(event.effectiveDirective).size === 3) resolve([...directives].sort());
      });
      const markup = `<img src="${url}"><link rel="stylesheet" href="${url}"><script>alert(1)</script>`;
      document.body.append(document.createRange().createContextualFragment(markup));
    });
  }, url);
  assert.deepEqual(refused, ["img-src", "script-src-elem", "style-src-elem"]);
}

async function main() {
  const args = ["--disable-background-networking", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost"];
  const browser = await chromium.launch({ executablePath, args });
  try {
    const results = [];
    const context = await browser.newContext({ viewport: VIEWS[0][0], bypassCSP: true });
    context.setDefaultTimeout(120_000);
    for (const file of files) results.push(await read(await context.newPage(), file));
    await tryPolicy(await browser.newPage(), files[0]);
    console.log(JSON.stringify(results));
  } finally {
    await browser.close();
  }
}

main();
