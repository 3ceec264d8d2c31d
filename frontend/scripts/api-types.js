// Reads an OpenAPI document on standard input and prints its schemas as TypeScript.
import { execFileSync } from "node:child_process";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { compile } from "json-schema-to-typescript";

/** Rewrites what the compiler would misread: titles become type names, and tuples are of an older draft. */
function simplify(schema) {
  const { title: _title, default: _default, prefixItems, ...rest } = schema;
  if (rest.$ref) return { $ref: rest.$ref.replace("components/schemas", "$defs") };
  if (rest.items) rest.items = simplify(rest.items);
  if (prefixItems) rest.items = prefixItems.map(simplify);
  if (rest.anyOf) rest.anyOf = rest.anyOf.map(simplify);
  if (rest.properties) rest.properties = simplifyAll(rest.properties);
  return Object.keys(rest).length ? rest : { tsType: "unknown" };
}

function simplifyAll(schemas) {
  return Object.fromEntries(Object.entries(schemas).map(([name, schema]) => [name, simplify(schema)]));
}

const $defs = simplifyAll((await json(process.stdin)).components.schemas);
const anyOf = Object.keys($defs).map((name) => ({ $ref: `#/$defs/${name}` }));
const types = await compile({ anyOf, $defs }, "AnySchema", {
  additionalProperties: false,
  bannerComment:
    "// Generated from the server's OpenAPI schema by `python -m tests.web.api_types`. Do not edit.",
});
const biome = fileURLToPath(import.meta.resolve("@biomejs/biome/bin/biome"));
const format = [biome, "format", "--stdin-file-path=src/source/api-types.ts"];
process.stdout.write(execFileSync(process.execPath, format, { input: types }));
