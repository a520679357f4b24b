import { readdirSync, readFileSync } from "node:fs";
import { loadTemplate } from "../../../lib/template/load.ts";
import { inputs, save } from "../render.ts";

const fixtures = new URL("fixtures/", import.meta.url);

/** The case files that record.mjs fills in, by name. */
export const recorded: [string, { template: string; output?: string; fails?: true }[]][] = readdirSync(
  fixtures,
)
  .filter((name) => name.endsWith(".json"))
  .map((name) => [name, JSON.parse(readFileSync(new URL(name, fixtures), "utf8"))]);

export async function renderGo(text: string, changes: Parameters<typeof inputs>[0] = {}) {
  const template = await loadTemplate({ location: save("t.tmpl", text), engine: "go" });
  const rendered = await template.renderFile(inputs({ pool: undefined, ...changes }));
  return { ...rendered, result: rendered.result.toString() };
}
