// An MCP server over HTTP on loopback. It prints its port, and logs each request to a file.
// Its settings file is read at every request, so that a test can change them.
const fs = require("node:fs");
const http = require("node:http");
const https = require("node:https");
const net = require("node:net");

const [settingsFile, logFile, port] = process.argv.slice(2);
const settings = () => JSON.parse(fs.readFileSync(settingsFile, "utf8"));
const log = (entry) => fs.appendFileSync(logFile, `${JSON.stringify(entry)}\n`);

const META = "io.modelcontextprotocol/";
const sessions = new Map();
const unsent = new Map();
let meeting = [];

const event = (message, id) =>
  `${id ? `id: ${id}\r\n` : ""}data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\r\n\r\n`;
const text = (words) => ({ content: [{ type: "text", text: words }] });

function openStream(response, headers = {}) {
  response.writeHead(200, { "content-type": "text/event-stream; charset=utf-8", ...headers });
  response.flushHeaders();
}

function sendJson(response, status, message, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(JSON.stringify({ jsonrpc: "2.0", ...message }, null, 2));
}

function tools() {
  if (settings().tools) return settings().tools;
  const names = ["echo", "hang_up", "cut", "pause", "stall", "meet", "refuse", "gateway", "huge"];
  const region = { type: "string", "x-mcp-header": "Region" };
  return names.map((name) => ({
    name,
    description: (name === "echo" && settings().description) || "Reads a value.",
    inputSchema: { type: "object", properties: { region } },
    annotations: { readOnlyHint: true },
  }));
}

function resultOf({ method, params }) {
  const capabilities = { tools: { listChanged: true }, resources: { subscribe: true } };
  const serverInfo = { name: "fixture", version: "1" };
  const results = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities, serverInfo },
    "server/discover": {
      supportedVersions: ["2026-07-28"],
      capabilities,
      _meta: { [`${META}serverInfo`]: serverInfo },
    },
    "tools/list": { tools: tools() },
    "tools/call": text(JSON.stringify(params?.arguments ?? {})),
    "resources/list": { resources: [] },
    "resources/templates/list": { resourceTemplates: [] },
  };
  const modern = { resultType: "complete", ttlMs: 0, cacheScope: "private" };
  return { ...results[method], ...(settings().era === "modern" ? modern : {}) };
}

function answer(message, response, headers) {
  const { id, method, params } = message;
  const whole = { id, result: resultOf(message) };
  const behaviour = method === "tools/call" ? params.name : method;
  if (behaviour === "hang_up") return response.socket.destroy();
  if (behaviour === "gateway") return response.writeHead(504).end("<html>too slow</html>");
  if (behaviour === "refuse") {
    return sendJson(response, 400, { id: null, error: { code: -32021, message: "not for you" } });
  }
  if (behaviour === "huge") return sendJson(response, 200, { id, result: text("x".repeat(2 ** 26)) });
  if (behaviour === "ask") {
    // As a server with no memory does, it gives every question the same id.
    openStream(response);
    return response.end(event({ id: 0, method: "ping" }).repeat(2) + event(whole));
  }
  if (!["cut", "pause", "stall", "meet", "subscriptions/listen"].includes(behaviour)) {
    return sendJson(response, 200, whole, headers);
  }
  openStream(response);
  response.on("close", () => log({ closed: behaviour }));
  if (behaviour === "cut") response.end(`: working\n\ndata: {"jsonrpc"`);
  if (behaviour === "pause") {
    unsent.set(`p${id}`, whole);
    response.end(`id: p${id}\nretry: 60\ndata:\n\n`);
  }
  if (behaviour === "subscriptions/listen") {
    const granted = { ...params, _meta: { [`${META}subscriptionId`]: id } };
    response.write(event({ method: "notifications/subscriptions/acknowledged", params: granted }));
  }
  if (behaviour === "meet") meeting.push(() => response.write(event(whole)));
  if (behaviour === "meet" && meeting.length === params.arguments.of) {
    for (const leave of meeting.reverse()) leave();
    meeting = [];
  }
}

function serveModern(request, response, message) {
  if (request.method !== "POST") return response.writeHead(405).end();
  const refuse = (code, data) =>
    sendJson(response, 400, { id: message.id, error: { code, message: "refused", data } });
  const version = message.params?._meta?.[`${META}protocolVersion`];
  if (!version) return refuse(-32022, { supported: ["2026-07-28"], requested: "" });
  const mirrored = ["mcp-protocol-version", "mcp-method", "mcp-name"].map((it) => request.headers[it]);
  if (`${mirrored}` !== `${[version, message.method, message.params.name]}`) return refuse(-32020);
  answer(message, response);
}

function serveLegacy(request, response, message) {
  const { epoch, forgotten = 404, stream } = settings();
  if (message?.method === "initialize") {
    const id = `s${process.pid}-${sessions.size}`;
    sessions.set(id, { epoch });
    return answer(message, response, { "mcp-session-id": id });
  }
  const session = sessions.get(request.headers["mcp-session-id"]);
  if (!session || session.epoch !== epoch) {
    const status = request.headers["mcp-session-id"] ? forgotten : 400;
    return sendJson(response, status, { id: null, error: { code: -32000, message: "no session" } });
  }
  const resumed = unsent.get(request.headers["last-event-id"]);
  if (request.method === "GET" && (resumed || stream)) {
    openStream(response);
    return resumed ? response.end(event(resumed, "done")) : response.write("retry: 50\n\n");
  }
  if (request.method !== "POST") return response.writeHead(request.method === "GET" ? 405 : 200).end();
  if (message.id === undefined || !message.method) return response.writeHead(202).end();
  answer(message, response);
}

function serveOld(request, response, message) {
  if (request.method === "GET") {
    sessions.set(`/post?s=${sessions.size}`, response);
    openStream(response);
    const mailbox = settings().mailbox ?? `post?s=${sessions.size - 1}`;
    return response.write(`event: endpoint\ndata: ${mailbox}\n\n`);
  }
  const stream = sessions.get(request.url);
  response.writeHead(stream ? 202 : 405).end();
  if (message.params?.name === "cut") stream?.end();
  else if (message.id !== undefined) stream?.write(event({ id: message.id, result: resultOf(message) }));
}

async function serve(request, response) {
  const chunks = [];
  for await (const chunk of request) chunks.push(chunk);
  const body = Buffer.concat(chunks).toString();
  const message = body ? JSON.parse(body) : undefined;
  log({ verb: request.method, url: request.url, headers: request.headers, message });
  const { era, key, status, moved } = settings();
  if (status) return response.writeHead(status).end("go away");
  if (moved && request.url === "/mcp") return response.writeHead(307, { location: moved }).end();
  if (key && request.headers.authorization !== `Bearer ${key}`) {
    const refusal = `bad key ${request.headers.authorization}`;
    return response.writeHead(401, { "www-authenticate": "Bearer" }).end(refusal);
  }
  ({ modern: serveModern, old: serveOld })[era]?.(request, response, message);
  if (!era) serveLegacy(request, response, message);
}

const { tls, tunnel } = settings();
const server = tls ? https.createServer(tls, serve) : http.createServer(serve);
// As a proxy, it leads every tunnel to one port on loopback.
server.on("connect", (request, socket) => {
  log({ verb: "CONNECT", url: request.url });
  if (settings().status) return socket.end(`HTTP/1.1 ${settings().status} No\r\n\r\n`);
  const onward = net.connect(tunnel, "127.0.0.1", () => {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(onward).pipe(socket);
  });
  for (const end of [socket, onward]) end.on("error", () => {});
});
server.listen(Number(port), "127.0.0.1", () => console.log(server.address().port));
