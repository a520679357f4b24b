import { pathToFileURL } from "node:url";
import { readText } from "../config/files.ts";
import { sha256 } from "../util/digest.ts";
import { messageOf } from "../util/errors.ts";
import { sizeLimits } from "../util/limits.ts";
import type { Delimiters, Engine, EngineName, QueryFinder, Source, UserHelpers } from "./engine.ts";
import type { QueryUse } from "./guess.ts";
import type { Template } from "./types.ts";

export interface TemplateFiles {
  location: string;
  /** Default: by the extension. */
  engine?: EngineName;
  delimiters?: Delimiters;
  partials?: Record<string, string>;
  /** Path of an ES module whose named exports become helpers. */
  helpers?: string;
}

const engines: Record<EngineName, () => Promise<Engine>> = {
  handlebars: async () => (await import("./handlebars/engine.ts")).compileHandlebars,
  go: async () => (await import("./go/engine.ts")).compileGo,
};

const finders: Record<EngineName, () => Promise<QueryFinder>> = {
  handlebars: async () => (await import("./handlebars/find-queries.ts")).findHandlebarsQueries,
  go: async () => (await import("./go/find-queries.ts")).findGoQueries,
};

function engineOf(location: string): EngineName {
  return /\.(tmpl|gotmpl|tpl)$/i.test(location) ? "go" : "handlebars";
}

type Texts = Awaited<ReturnType<typeof readFiles>>;

async function readFiles(files: TemplateFiles) {
  const { engine = engineOf(files.location), delimiters } = files;
  if (delimiters && engine !== "go") {
    throw new Error(`${files.location}: only Go templates take delimiters; remove them, or set engine: go`);
  }
  const [main, partials, helpers] = await Promise.all([
    readSource(files.location),
    Promise.all(
      Object.entries(files.partials ?? {})
        .filter(([, at]) => engineOf(at) === engine)
        .map(async ([name, at]) => [name, await readSource(at)] as const),
    ),
    files.helpers === undefined ? undefined : readHelpers(files.helpers),
  ]);
  return { engine, delimiters, main, partials, helpers };
}

async function sourcesOf({ main, delimiters, partials, helpers }: Texts) {
  const own = helpers ? await importHelpers(helpers) : new Map();
  return { main, delimiters, partials: new Map(partials), helpers: own };
}

/** Every query that the template could make with these `vars`. It throws what `loadTemplate` would. */
export async function findQueries(files: TemplateFiles, vars: object): Promise<QueryUse[]> {
  const texts = await readFiles(files);
  const sources = await sourcesOf(texts);
  await (await engines[texts.engine]())(sources);
  return (await finders[texts.engine]())(sources, vars);
}

async function compile(texts: Texts): Promise<Template> {
  const [engine, { templateOf }] = await Promise.all([engines[texts.engine](), import("./render.ts")]);
  const digest = sha256(
    JSON.stringify([texts.main.text, texts.partials.map(([name, { text }]) => [name, text])]),
  );
  return { ...templateOf(await engine(await sourcesOf(texts)), texts.main.location), digest };
}

export async function loadTemplate(files: TemplateFiles): Promise<Template> {
  return compile(await readFiles(files));
}

/** A `loadTemplate` that reads the files on every call, and compiles them only when their text has changed. */
export function createTemplateLoader(): typeof loadTemplate {
  const compiled = new Map<string, { digest: string; template: Template }>();
  return async (files) => {
    const texts = await readFiles(files);
    const key = JSON.stringify([
      files.location,
      texts.engine,
      files.delimiters,
      files.partials,
      files.helpers,
    ]);
    const digest = sha256(JSON.stringify(texts));
    const known = compiled.get(key);
    if (known?.digest === digest) return known.template;
    const template = await compile(texts);
    compiled.set(key, { digest, template });
    return template;
  };
}

async function readSource(location: string): Promise<Source> {
  const text = await readText(location, sizeLimits.template);
  return { location, text: text.replace(/\r\n?/g, "\n") };
}

async function readHelpers(location: string): Promise<Source> {
  // Otherwise whoever may write to a bucket could run code with the function's role.
  if (/^[a-z][a-z\d]+:\/\//i.test(location)) {
    throw new Error(`${location}: a helpers module is code, so it must be a file on disk, not a URL`);
  }
  return { location, text: await readText(location, sizeLimits.helpers) };
}

async function importHelpers({ location, text }: Source): Promise<UserHelpers> {
  // Node caches a module by its URL, so an edited file needs a new one.
  const url = `${pathToFileURL(location)}?${sha256(text)}`;
  const exported: Record<string, unknown> = await import(url).catch((error: unknown) => {
    throw new Error(`${location}: cannot load the helpers module: ${messageOf(error)}`);
  });
  const helpers = new Map<string, (...args: unknown[]) => unknown>();
  for (const [name, helper] of Object.entries(exported)) {
    if (name === "default" || typeof helper !== "function") continue;
    helpers.set(name, (...args) => {
      const result: unknown = helper(...args);
      if (!(result instanceof Promise)) return result;
      // Left unhandled, its rejection would end the process.
      result.catch(() => {});
      throw new Error("it returned a promise, but helpers must be synchronous");
    });
  }
  if (helpers.size === 0) {
    throw new Error(`${location}: exports no named function; write "export function name(…) {…}"`);
  }
  return helpers;
}
