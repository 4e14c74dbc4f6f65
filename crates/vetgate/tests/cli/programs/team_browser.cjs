// Usage: node team_browser.cjs USER URL
// A browser on loopback whose user signs in as USER and allows what is asked. Prints its last page.
// It keeps its cookies in the file JAR, and sends what is for PUBLIC_URL to REPLICA_URL, if set.
const { writeFileSync } = require("node:fs");

const MOST_STEPS = 30;
const { JAR, PUBLIC_URL, REPLICA_URL } = process.env;

function formIn(page, user) {
  if (page.includes('name="login"')) return { login: user };
  const field = (name) => new RegExp(`name="${name}" value="([^"]*)"`).exec(page)?.[1];
  return field("ticket") && { ticket: field("ticket"), csrf: field("csrf") };
}

// It goes no further than an address that starts with `stop`.
async function visit(user, start, stop) {
  const cookies = new Map();
  let [url, form] = [new URL(start), undefined];
  for (let step = 0; step < MOST_STEPS; step++) {
    if (stop && url.href.startsWith(stop)) return { url };
    if (!["127.0.0.1", "localhost"].includes(url.hostname)) throw new Error(`not on loopback: ${url}`);
    const headers = { cookie: [...cookies].map((pair) => pair.join("=")).join("; ") };
    const posted = form ? { method: "POST", body: new URLSearchParams(form) } : {};
    const address = url.origin === PUBLIC_URL ? REPLICA_URL + url.pathname + url.search : url;
    const response = await fetch(address, { redirect: "manual", headers, ...posted });
    for (const line of response.headers.getSetCookie()) {
      const [, name, value] = /^([^=]*)=([^;]*)/.exec(line);
      if (value) cookies.set(name, value);
      else cookies.delete(name);
    }
    if (JAR) writeFileSync(JAR, JSON.stringify(Object.fromEntries(cookies)));
    const [page, location] = [await response.text(), response.headers.get("location")];
    form = location ? undefined : formIn(page, user);
    if (!location && !form) return { url, page };
    url = new URL(location ?? url.pathname, url);
  }
  throw new Error(`too many steps, the last to ${url}`);
}

module.exports = { visit };
if (require.main === module) visit(...process.argv.slice(2, 4)).then(({ page }) => console.log(page));
