// @ts-check
// Usage: node records.cjs bare | sdk MODULES
// The MCP server behind the gateway and nginx. `/NOUN/COUNT/…` has that many tools about the noun.
// It keeps no sessions, and prints its port once it listens.
const http = require("node:http");

/** @typedef {{ name: string, description: string, inputSchema: object, annotations: object }} Tool */
/** @typedef {(request: http.IncomingMessage, body: Buffer, response: http.ServerResponse) => unknown} Handler */

const INFO = { name: "records", version: "1.0.0" };
const VERBS = ["get", "list", "search", "count", "describe"];
const TEXT = 'Row 17 of the "spring" ledger lists nine barrels, and was checked twice by the clerk on duty.';
const RESULT = { content: [{ type: "text", text: TEXT }] };

/** @param {string} path @returns {Tool[]} */
function toolsAt(path) {
  const [, noun, count] = path.split("/");
  const properties = {
    label: { type: "string", description: `The label of the ${noun}, as its owner spelled it.` },
    limit: { type: "integer", minimum: 1, maximum: 100, description: "The most entries to return." },
    state: { type: "string", enum: ["open", "closed", "all"], description: "Which entries count." },
  };
  return VERBS.slice(0, Number(count)).map((verb) => ({
    name: `${verb}_${noun}`,
    description: `Use it to ${verb} ${noun} entries of the current team. Each comes with its label, its state and the day of its last change.`,
    inputSchema: { type: "object", properties, required: ["label"] },
    annotations: { readOnlyHint: true, openWorldHint: false },
  }));
}

/** The least that a server can do. @type {Handler} */
function bare(request, body, response) {
  const { id, method } = JSON.parse(body.toString());
  if (id === undefined) return response.writeHead(202).end();
  const uncached = { ttlMs: 0, cacheScope: "private" };
  const greeting = { supportedVersions: ["2026-07-28"], capabilities: { tools: {} } };
  const result =
    (method === "tools/call" && RESULT) ||
    (method === "tools/list" && { tools: toolsAt(request.url ?? ""), ...uncached }) ||
    (method === "server/discover" && { ...greeting, ...uncached });
  const _meta = { "io.modelcontextprotocol/serverInfo": INFO };
  const outcome = result
    ? { result: { ...result, resultType: "complete", _meta } }
    : { error: { code: -32601, message: "no such method" } };
  response.statusCode = result ? 200 : 404;
  response.setHeader("content-type", "application/json");
  return response.end(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
}

/** The official TypeScript SDK, with its defaults. @param {string} modules @returns {Handler} */
function sdk(modules) {
  const load = require("node:module").createRequire(`${modules}/`);
  const { McpServer, createMcpHandler, fromJsonSchema } = load("@modelcontextprotocol/server");
  const tools = toolsAt("/ledger/1").map((it) => ({ ...it, inputSchema: fromJsonSchema(it.inputSchema) }));
  const handler = createMcpHandler(() => {
    const server = new McpServer(INFO);
    for (const { name, ...about } of tools) server.registerTool(name, about, () => RESULT);
    return server;
  });
  return async (request, body, response) => {
    const headers = /** @type {Record<string, string>} */ (request.headers);
    const asked = new Request(`http://127.0.0.1${request.url}`, { method: "POST", headers, body: body.toString() });
    const reply = await handler.fetch(asked);
    response.statusCode = reply.status;
    response.setHeaders(reply.headers);
    if (reply.headers.get("content-type") !== "text/event-stream") return response.end(await reply.text());
    for await (const chunk of reply.body) response.write(chunk);
    return response.end();
  };
}

const [kind, modules] = process.argv.slice(2);
const handle = kind === "sdk" ? sdk(modules) : bare;
const server = http.createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
  if (request.method !== "POST") return void response.writeHead(405).end();
  /** @type {Buffer[]} */
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", () => handle(request, Buffer.concat(chunks), response));
});
server.listen(0, "127.0.0.1", () => console.log(/** @type {{ port: number }} */ (server.address()).port));
