import { basename } from "node:path";
import type { Delimiters, Engine, Source } from "../engine.ts";
import { TextBuilder } from "../limits.ts";
import { allFunctions } from "./functions.ts";
import { rootDot } from "./kube/index.ts";
import { isBlank, parse } from "./parse.ts";
import { Scope } from "./scope.ts";
import { type Block, compileBlock } from "./statements.ts";

export const braces: Delimiters = ["{{", "}}"];

export const compileGo: Engine = ({ main, partials, helpers, delimiters = braces }) => {
  const functions = allFunctions(helpers);
  const templates = new Map<string, Block>();
  function load(source: Source, marks: Delimiters): Block {
    const ownName = basename(source.location);
    for (const [name, body] of parse(source, marks, functions)) {
      if (name !== ownName && templates.has(name) && isBlank(body)) continue;
      templates.set(name, compileBlock(body, { functions, templates, scope: new Scope() }));
    }
    return templates.get(ownName) as Block;
  }
  // Partials keep the usual delimiters, since outputs with different ones share them.
  for (const [name, source] of partials) templates.set(name, load(source, braces));
  const template = load(main, delimiters);

  return (run) => {
    const dot = rootDot(run);
    const output = new TextBuilder();
    template({ run, variables: [dot], output, depth: 0 }, dot);
    return output.toString();
  };
};
