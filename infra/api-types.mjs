// Writes the fields of Kubernetes' built-in kinds, from the client's models:
//   node infra/api-types.mjs > lib/template/api-types.json
import { readdirSync, readFileSync } from "node:fs";

const generated = new URL("gen/", import.meta.resolve("@kubernetes/client-node"));
const models = await import(new URL("models/all.js", generated));

/** A model's fields as `name:Type`. `[]T` is a list, `{}T` a map, `*` anything, and no type a plain value. */
const types = {};

function visit(type) {
  const [, item] = /^Array<(.*)>$/.exec(type) ?? [];
  if (item) return `[]${visit(item)}`;
  const [, entry] = /^\{ \[key: string\]: (.*); \}$/.exec(type) ?? [];
  if (entry) return `{}${visit(entry)}`;
  if (type === "any") return "*";
  if (!models[type]?.attributeTypeMap) return "";
  if (!(type in types)) {
    types[type] = "";
    const fields = models[type].attributeTypeMap.map((field) => `${field.baseName}:${visit(field.type)}`);
    types[type] = fields.join(" ").replace(/:( |$)/g, "$1");
  }
  return type;
}

// A model does not know its group. The API class that lists it does.
const kinds = {};
for (const file of readdirSync(new URL("apis", generated)).filter((name) => name.endsWith(".js"))) {
  const code = readFileSync(new URL(`apis/${file}`, generated), "utf8");
  const [, apiVersion] = /localVarPath = '\/(?:api(?=\/v1)|apis)\/((?:[\w.]+\/)?v\d\w*)\//.exec(code) ?? [];
  for (const [, list, kind] of apiVersion
    ? code.matchAll(/"(\w*?V\d(?:(?:alpha|beta)\d)?(\w+)List)"/g)
    : []) {
    const items = models[list]?.attributeTypeMap.find(({ name }) => name === "items");
    if (items) kinds[`${apiVersion} ${kind}`] = visit(items.type).slice("[]".length);
  }
}

const sorted = (table) => Object.fromEntries(Object.entries(table).sort(([a], [b]) => (a < b ? -1 : 1)));
console.log(JSON.stringify({ kinds: sorted(kinds), types: sorted(types) }, null, 2));
