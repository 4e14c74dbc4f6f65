// A server with one tool. With `--helper`, it starts a process that holds a port until it is ended.
const { spawn } = require("node:child_process");
const { createInterface } = require("node:readline");

const HELPER = `const it = require("node:net").createServer((peer) => peer.on("error", () => {}));
  it.listen(0, "127.0.0.1", () => console.log(String(it.address().port)));
  setTimeout(process.exit, 120_000);`;

/** @type {Promise<string>} */
const greeting = new Promise((resolve) => {
  if (!process.argv.includes("--helper")) return resolve("Grüße");
  const helper = spawn(process.execPath, ["--eval", HELPER], {
    detached: process.platform === "win32",
  });
  helper.stdout.once("data", (port) => resolve(String(port)));
});

/** @type {Record<string, () => Promise<object>>} */
const methods = {
  initialize: async () => ({
    protocolVersion: "2025-11-25",
    capabilities: { tools: {} },
    serverInfo: { name: "trial", version: "1" },
  }),
  "tools/list": async () => ({
    tools: [
      {
        name: "get_greeting",
        description: "Returns a greeting.",
        inputSchema: { type: "object", properties: {} },
        annotations: { readOnlyHint: true },
      },
    ],
  }),
  "tools/call": async () => ({ content: [{ type: "text", text: await greeting }] }),
};

createInterface({ input: process.stdin })
  .on("close", () => process.exit())
  .on("line", async (line) => {
    const { id, method } = JSON.parse(line);
    if (id === undefined) return;
    const result = await methods[method]?.();
    const answer = result ? { result } : { error: { code: -32601, message: "No such method" } };
    console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
  });
