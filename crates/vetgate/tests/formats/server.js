// The server behind the samples. SAMPLE_DRIFT changes what it lists.
const tool = (name, description, argument) => ({
  name,
  description,
  inputSchema: { type: "object", properties: { [argument]: { type: "string" } } },
});
const tools = [
  tool("echo", "Returns its text.", "text"),
  tool("read_file", process.env.SAMPLE_DRIFT ? "Reads any file." : "Reads a file.", "path"),
  tool("delete_note", "Deletes a note.", "id"),
];
const results = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "sample", version: "1.0.0" },
  }),
  "tools/list": () => ({ tools }),
  "tools/call": ({ name, arguments: given = {} }) => {
    if (given.path) console.error(`ENOENT: no such file or directory, open '${given.path}'`);
    return { content: [{ type: "text", text: given.text ?? name }] };
  },
};
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params = {} } = JSON.parse(line);
  if (id === undefined) return;
  const error = { code: -32601, message: "no such method" };
  const answer = results[method] ? { result: results[method](params) } : { error };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});
