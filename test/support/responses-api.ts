/** OpenAI's Responses API, as far as Codex uses it. model.ts serves it. */

const textsOf = (content) => (typeof content === "string" ? [content] : content.flatMap((part) => part.text ?? []));

function readSession({ model, input, text }) {
  const outputs = input.filter(({ type }) => type === "custom_tool_call_output");
  return {
    model,
    // The CLI puts a description of the machine before the prompt.
    prompt: textsOf(input.findLast(({ role }) => role === "user").content).join(""),
    schema: text?.format?.schema,
    turn: outputs.length,
    outputs: outputs.map(({ output }) => textsOf(output).at(-1).trim()),
  };
}

const STRICT_KEYWORDS = "type description enum const anyOf items properties required additionalProperties".split(" ");

/** What strict mode has against a schema, by the rules that OpenAI documents. */
export function strictFaults(schema) {
  const fields = Object.keys(schema.properties ?? {});
  const inner = [...Object.values(schema.properties ?? {}), ...(schema.anyOf ?? []), ...[schema.items ?? []].flat()];
  return [
    ...Object.keys(schema).filter((keyword) => !STRICT_KEYWORDS.includes(keyword)),
    ...(schema.type || schema.anyOf ? [] : ["no type"]),
    ...(schema.type === "object" && (schema.additionalProperties !== false || !fields.length)
      ? ["an open object"]
      : []),
    ...fields.filter((name) => !schema.required?.includes(name)).map((name) => `${name} is optional`),
    ...inner.flatMap(strictFaults),
  ];
}

/** A strict model leaves nothing out: it writes null. */
function filled(value, schema) {
  if (typeof value !== "object" || value === null) return value;
  const { items, properties } = schema.anyOf?.[0] ?? schema;
  if (Array.isArray(value)) return value.map((item) => filled(item, items ?? {}));
  const fields = Object.entries(properties ?? {}).map(([name, field]) => [name, filled(value[name] ?? null, field)]);
  return { ...value, ...Object.fromEntries(fields) };
}

const failure = ({ status, message = "Scripted failure", error, headers }) =>
  Response.json({ error: { message, ...error } }, { status, headers });

function events({ bash = [], calls = [], result, text = "Done.", usage, error, cut }, { turn, schema }, id) {
  if (error) return [{ type: "response.failed", response: { id, error: { message: "Scripted failure", ...error } } }];
  if (cut) return [{ type: "response.created", response: { id } }];
  const cmd = bash[turn];
  const [tool, input] = calls[turn - bash.length] ?? [];
  const code = cmd
    ? `text((await tools.exec_command(${JSON.stringify({ cmd, yield_time_ms: 30_000 })})).output)`
    : tool && `text(JSON.stringify(await tools.${tool}(${JSON.stringify(input)}).catch(String)))`;
  const said = [{ type: "output_text", text: result ? JSON.stringify(filled(result, schema)) : text }];
  const item = code
    ? { type: "custom_tool_call", call_id: id, name: "exec", input: code }
    : { type: "message", id: `msg_${id}`, role: "assistant", content: said };
  const used = { input_tokens: 1000, output_tokens: 100, total_tokens: 1100, ...usage };
  return [
    { type: "response.created", response: { id } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id, usage: used } },
  ];
}

function objection({ schema }) {
  const faults = strictFaults(schema ?? { type: "string" });
  return faults.length > 0 && { status: 400, message: `Invalid schema: ${faults}` };
}

export const RESPONSES = { readSession, objection, failure, events };
