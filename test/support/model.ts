import { join } from "node:path";
import { RESPONSES } from "./responses-api.ts";

/** The real CLIs. Run them only in bubblewrap, where nothing but the scripted model is in reach. */
export const CLAUDE = join(import.meta.dir, "../node_modules/.bin/claude");
export const CODEX = join(import.meta.dir, "../node_modules/.bin/codex");
export const MADE_UP_KEY = "sk-ant-api03-made-up-for-tests";
export const MADE_UP_OPENAI_KEY = "sk-made-up-for-tests";
export const MADE_UP_TOKEN = "sk-ant-oat01-made-up-for-tests";

/** The headers by which Anthropic tells a subscription of its windows. `reset` is in seconds. */
export const quotaHeaders = (reset, headers) =>
  Object.fromEntries(
    Object.entries({
      status: "allowed",
      "5h-utilization": 0.42,
      "5h-reset": reset,
      "7d-utilization": 0.07,
      "7d-reset": reset + 9000,
      "representative-claim": "five_hour",
      reset,
      ...headers,
    }).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, `${value}`]),
  );

const ERROR_TYPES = {
  400: "invalid_request_error",
  401: "authentication_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  529: "overloaded_error",
};

/**
 * A scripted model on loopback, which speaks Anthropic's Messages API and OpenAI's Responses API.
 * `script({prompt, model, schema, turn, outputs})` is asked on each request, may be async, and returns the plan of
 * that whole session:
 *
 * - `bash`: shell commands, one a turn. `outputs` holds what they have printed so far.
 * - `read`, `delegate`: for Claude Code, then files for the Read tool, and calls of the Agent tool.
 * - `calls`: then calls of any tool, as `[name, input]`.
 * - `result`: then the structured result. Without one the model just says `text` and stops.
 * - `status`, `message`: an API error in place of all that. For Codex, `error` holds its further fields, or without a
 *   `status` fails the stream, and `cut` breaks the stream off.
 * - `headers`, `usage`: added to each response.
 *
 * The turn is read from the conversation, so sessions may run side by side. `requests` holds the script's arguments
 * with each request's `headers` and `body`; those with `turn` 0 start a session. `env` points Claude Code here, and
 * `codexEnv` Codex. `other` answers any other path, and with `tls` it is served over HTTPS.
 */
export function startModel(script, other = () => failure({ status: 404 }), tls = undefined) {
  const requests = [];
  const apis = {
    "/v1/messages": { readSession, failure, events },
    "/v1/responses": RESPONSES,
    "/backend-api/codex/responses": RESPONSES,
  };
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    tls,
    async fetch(request) {
      const api = request.method === "POST" && apis[new URL(request.url).pathname];
      if (!api) return other(request);
      const bytes = await request.bytes();
      const packed = request.headers.get("content-encoding") === "zstd";
      const body = JSON.parse(new TextDecoder().decode(packed ? Bun.zstdDecompressSync(bytes) : bytes));
      const asked = { ...api.readSession(body), headers: Object.fromEntries(request.headers), body };
      requests.push(asked);
      const plan = api.objection?.(asked) || (await script(asked));
      if (plan.status) return api.failure(plan);
      const stream = api
        .events(plan, asked, `${requests.length}_${crypto.randomUUID().slice(0, 8)}`)
        .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
      return new Response(stream.join(""), { headers: { "content-type": "text/event-stream", ...plan.headers } });
    },
  });
  const url = `http://127.0.0.1:${server.port}`;
  const stop = () => server.stop(true);
  return {
    url,
    port: server.port,
    requests,
    env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: MADE_UP_KEY },
    codexEnv: { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: MADE_UP_OPENAI_KEY },
    stop,
    [Symbol.dispose]: stop,
  };
}

const blocksOf = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []));
const textsOf = (content) => blocksOf(content).flatMap((block) => block.text ?? []);

function readSession({ model, messages, tools = [] }) {
  const results = messages.flatMap((message) => blocksOf(message.content)).filter(({ type }) => type === "tool_result");
  return {
    model,
    // The CLI puts reminders of its own before the prompt.
    prompt: textsOf(messages[0].content).findLast((text) => !text.startsWith("<system-reminder>")) ?? "",
    schema: tools.find((tool) => tool.name === "StructuredOutput")?.input_schema,
    turn: messages.filter((message) => message.role === "assistant").length,
    outputs: results.map((result) => textsOf(result.content).join("\n")),
  };
}

function failure({ status, message = "Scripted failure", headers }) {
  const error = { type: ERROR_TYPES[status] ?? "api_error", message };
  return Response.json({ type: "error", error }, { status, headers });
}

function events(
  { bash = [], read = [], delegate = [], calls = [], result, text = "Done.", usage },
  { model, turn },
  id,
) {
  const call = [
    ...bash.map((command) => ({ name: "Bash", input: { command } })),
    ...read.map((path) => ({ name: "Read", input: { file_path: path } })),
    ...delegate.map((input) => ({ name: "Agent", input })),
    ...calls.map(([name, input]) => ({ name, input })),
    ...(result ? [{ name: "StructuredOutput", input: result }] : []),
  ][turn];
  const used = { input_tokens: 1000, output_tokens: 100, ...usage };
  const blocks = [
    [
      { type: "text", text: "" },
      { type: "text_delta", text },
    ],
  ];
  if (call)
    blocks.push([
      { type: "tool_use", id: `toolu_${id}`, name: call.name, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(call.input) },
    ]);
  return [
    {
      type: "message_start",
      message: { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage: used },
    },
    ...blocks.flatMap(([block, delta], index) => [
      { type: "content_block_start", index, content_block: block },
      { type: "content_block_delta", index, delta },
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage: used },
    { type: "message_stop" },
  ];
}
