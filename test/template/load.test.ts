import { expect, test } from "vitest";
import { createTemplateLoader, loadTemplate } from "../../lib/template/load.ts";
import { failure, inputs, load, save } from "./render.ts";

const withPartial = (p: string) => ({
  location: save("t.hbs", "{{> p}}"),
  partials: { p: save("p.hbs", p) },
});

test("a loader compiles a template again only when it or a partial changes", async () => {
  const loader = createTemplateLoader();
  const first = await loader(withPartial("a"));
  expect(await loader(withPartial("a"))).toBe(first);
  expect((await (await loader(withPartial("b"))).renderFile(inputs())).result.toString()).toBe("b");
});

test("two loaders share no template", async () => {
  const files = withPartial("a");
  expect(await createTemplateLoader()(files)).not.toBe(await createTemplateLoader()(files));
});

test("a template over the size limit is refused", async () => {
  expect(await failure(load("x".repeat(2 ** 20 + 1)))).toContain("over the limit of 1 MiB");
});

async function withHelpers(text: string, module: string) {
  const template = await loadTemplate({ location: save("t.hbs", text), helpers: save("own.mjs", module) });
  return (await template.renderFile(inputs())).result.toString();
}

test("own helpers get only positional arguments, win over built-in ones, and follow edits", async () => {
  expect(await withHelpers("{{upper 1 2}}", "export const upper = (...all) => all.join('+');")).toBe("1+2");
  expect(await withHelpers("{{upper 1 2}}", "export const upper = (...all) => all.join('-');")).toBe("1-2");
});

test.each([
  ["export function own() { throw new Error('no'); }", "t.hbs:1:1: own: no"],
  ["export async function own() { throw new Error('no'); }", "helpers must be synchronous"],
  ["export default { own() {} };", "own.mjs: exports no named function"],
  ["throw new Error('no');", "own.mjs: cannot load the helpers module: no"],
])("%s", async (module, message) => {
  expect(await failure(withHelpers("{{own 1}}", module))).toContain(message);
});

test("helpers are never loaded from a bucket", async () => {
  const loading = loadTemplate({ location: save("t.hbs", ""), helpers: "s3://bucket/own.mjs" });
  expect(await failure(loading)).toContain("must be a file on disk");
});
