import { readFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import addFormats from "ajv-formats";

const FILE = join(import.meta.dir, "../../node_modules/@octokit/openapi/generated/api.github.com.json");
const BLANKS = { uri: "https://example.org/", "date-time": "2020-01-01T00:00:00Z", email: "nobody@example.org" };

// The description is 13 MB, so it is read on first use and each route is compiled when it is first called.
let spec: object;
const validators = new Map();
const ajv = addFormats(
  new Ajv({ strict: false, logger: false, inlineRefs: false, validateSchema: false, code: { optimize: false } }),
);
const added = new Set();

function description() {
  if (spec) return spec;
  spec = JSON.parse(readFileSync(FILE, "utf8"));
  // It lists no shape for events that carry nothing more, such as `closed`, though it has one under another route.
  spec.components.schemas["issue-event-for-issue"].anyOf.push({ $ref: "#/components/schemas/issue-event" });
  return spec;
}

const resolve = (node) =>
  node?.$ref
    ? resolve(
        node.$ref
          .split("/")
          .slice(1)
          .reduce((at, key) => at[key], description()),
      )
    : node;

/** OpenAPI 3.0's schema as ajv takes it. Each component is registered once, under its own name. */
function forAjv(node) {
  if (Array.isArray(node)) return node.map(forAjv);
  if (node === null || typeof node !== "object") return node;
  if (typeof node.$ref === "string") {
    const name = node.$ref.split("/").at(-1);
    if (!added.has(name)) {
      added.add(name);
      ajv.addSchema(forAjv(resolve(node)), name);
    }
    return { $ref: name };
  }
  const { nullable, example: _example, discriminator: _discriminator, ...rest } = node;
  const schema = Object.fromEntries(Object.entries(rest).map(([key, value]) => [key, forAjv(value)]));
  return nullable === true ? { anyOf: [{ type: "null" }, schema] } : schema;
}

function check(schema, value, what) {
  if (!validators.has(schema)) validators.set(schema, ajv.compile(forAjv(schema)));
  const validate = validators.get(schema);
  if (!validate(value)) throw new Error(`${what}: ${ajv.errorsText(validate.errors)}`);
}

/** The properties and requirements of the variant that has all of the value's keys. */
function shapeFor(node, value) {
  const schema = resolve(node);
  if (schema.allOf) {
    const parts = schema.allOf.map((part) => shapeFor(part, value));
    const properties = Object.assign({}, ...parts.map((part) => part.properties));
    return { type: "object", properties, required: parts.flatMap((part) => part.required ?? []) };
  }
  const variants = schema.properties ? undefined : (schema.anyOf ?? schema.oneOf)?.map((one) => shapeFor(one, value));
  if (!variants) return schema;
  const keys = typeof value === "object" ? Object.keys(value ?? {}) : [];
  const fitting = variants.filter(
    ({ properties }) =>
      keys.every((key) => properties?.[key]) && (properties?.type?.enum?.includes(value?.type) ?? true),
  );
  return fitting.sort((a, b) => (a.required?.length ?? 0) - (b.required?.length ?? 0))[0] ?? variants[0];
}

/** Refuses keys that the description does not know, and gives a blank to each required one that is missing. */
function complete(node, value, where) {
  const schema = shapeFor(node, value);
  if (value === undefined) {
    if (resolve(node).nullable) return null;
    if (schema.enum) return schema.enum[0];
    if (schema.type === "string") return BLANKS[schema.format] ?? "";
    if (schema.type && schema.type !== "object")
      return { integer: 0, number: 0, boolean: false, array: [] }[schema.type];
    return complete(schema, {}, where);
  }
  if (Array.isArray(value)) return value.map((item) => complete(schema.items ?? {}, item, `${where}[]`));
  if (value === null || typeof value !== "object" || !schema.properties) return value;
  const keys = new Set([...Object.keys(value).filter((key) => value[key] !== undefined), ...(schema.required ?? [])]);
  return Object.fromEntries(
    [...keys].map((key) => {
      // A map, such as an App's permissions, lists only some of its keys.
      const known = schema.properties[key] ?? schema.additionalProperties?.type;
      if (!known && key in value) throw new Error(`${where} has no key ${key}`);
      return [key, complete(schema.properties[key] ?? {}, value[key], `${where}.${key}`)];
    }),
  );
}

function operation(route) {
  const [method, path] = route.split(" ");
  const found = description().paths[path]?.[method.toLowerCase()];
  if (!found) throw new Error(`GitHub has no route ${route}`);
  return found;
}

/** Throws unless GitHub's description allows these path and query parameters and this body. */
export function checkRequest(route, parameters, body) {
  const { parameters: listed = [], requestBody } = operation(route);
  const known = listed.map(resolve);
  for (const { name, required } of known)
    if (required && !(name in parameters)) throw new Error(`${route} needs ${name}`);
  for (const [name, text] of Object.entries(parameters)) {
    const schema = known.find((parameter) => parameter.name === name)?.schema;
    if (!schema) throw new Error(`${route} has no parameter ${name}`);
    check(schema, schema.type === "integer" ? Number(text) : text, `${route} ${name}`);
  }
  if (body === undefined && !requestBody?.required) return;
  const schema = requestBody?.content["application/json"].schema;
  if (!schema) throw new Error(`${route} takes no body`);
  check(schema, body, `${route} request`);
  complete(schema, body, `${route} request`);
}

/** The body with what else GitHub always sends. Throws unless the description allows it. */
export function checkedResponse(route, status, body) {
  const response = resolve(operation(route).responses[status]);
  // The description leaves out most failures, such as 401 and 5xx, that any route can give.
  if (!response && status < 300) throw new Error(`${route} never answers ${status}`);
  const schema = response?.content?.["application/json"]?.schema;
  if (!schema) return body;
  const whole = status < 300 ? complete(schema, body, `${route} response`) : body;
  check(schema, whole, `${route} response`);
  return whole;
}
