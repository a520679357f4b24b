import type { QueryFinder, UserHelpers } from "../engine.ts";
import {
  data,
  fieldOf,
  type Guess,
  itemsOf,
  keysOf,
  listOfAny,
  type QueryUse,
  record,
  unknown,
} from "../guess.ts";
import { PartialCalls } from "../partial-calls.ts";
import { define } from "./engine.ts";
import { allFunctions } from "./functions.ts";
import { queryOf, resultOf } from "./guess-functions.ts";
import type { Control, Operand, Pipeline, Statement } from "./syntax.ts";
import type { GoFunction } from "./values.ts";

interface Scope {
  dot: Guess;
  variables: Map<string, Guess>;
}

const changesMaps = /^(set|unset|(m|mustM)erge(Overwrite)?)$/;

/** Walks every branch, with a guess at each value in place of the value. */
export const findGoQueries: QueryFinder = (sources, vars) => {
  const functions = allFunctions(sources.helpers);
  const templates = new Map<string, Statement[]>();
  const body = define(sources, functions, templates, (statements) => statements);
  const finder = new Finder(templates, functions, sources.helpers);
  // A loop can carry a change back to an earlier line, so the first walk only learns what changes.
  finder.find(body, vars);
  return finder.find(body, vars);
};

class Finder {
  readonly #templates: ReadonlyMap<string, Statement[]>;
  readonly #functions: ReadonlyMap<string, GoFunction>;
  readonly #userHelpers: UserHelpers;
  readonly #calls = new PartialCalls();
  readonly #reassigned = new Set<string>();
  #mapsChange = false;
  #uses: QueryUse[] = [];

  constructor(
    templates: ReadonlyMap<string, Statement[]>,
    functions: ReadonlyMap<string, GoFunction>,
    userHelpers: UserHelpers,
  ) {
    this.#templates = templates;
    this.#functions = functions;
    this.#userHelpers = userHelpers;
  }

  find(body: Statement[], vars: object): QueryUse[] {
    this.#uses = [];
    this.#template(body, record([["Vars", this.#mapsChange ? unknown : data(vars)]], unknown));
    return this.#uses;
  }

  #template(body: Statement[], dot: Guess): void {
    this.#walk(body, { dot, variables: new Map([["$", dot]]) });
  }

  #walk(body: Statement[], outer: Scope): void {
    const scope = nested(outer);
    for (const statement of body) {
      if (statement.kind === "pipeline") this.#pipeline(statement, scope);
      else if ("otherwise" in statement) this.#control(statement, nested(scope));
      else if (statement.kind === "template") {
        const dot = statement.pipeline ? this.#pipeline(statement.pipeline, scope) : data(undefined);
        const called = this.#templates.get(statement.name);
        if (called)
          this.#calls.follow(statement.place, called, dot, (inner) => this.#template(called, inner));
      }
    }
  }

  #control({ kind, pipeline, body, otherwise }: Control, scope: Scope): void {
    const value = this.#pipeline(pipeline, scope);
    this.#walk(otherwise, scope);
    const dot = kind === "if" ? scope.dot : kind === "with" ? value : itemsOf(value);
    if (kind === "range") {
      const [item, key] = pipeline.variables.toReversed();
      if (item) scope.variables.set(item, dot);
      if (key) scope.variables.set(key, keysOf(value));
    }
    this.#walk(body, { ...scope, dot });
  }

  #pipeline({ commands, variables, assigns }: Pipeline, scope: Scope): Guess {
    let piped: Guess[] = [];
    for (const [head, ...operands] of commands) {
      const args = operands.map((operand) => this.#operand(operand, [], scope));
      piped = [this.#operand(head, [...args, ...piped], scope)];
    }
    const [value = unknown] = piped;
    for (const name of variables) {
      if (assigns) this.#reassigned.add(name);
      else scope.variables.set(name, value);
    }
    return value;
  }

  #operand(operand: Operand, args: Guess[], scope: Scope): Guess {
    switch (operand.kind) {
      case "dot":
        return scope.dot;
      case "constant":
        return data(operand.value);
      case "variable":
        return (!this.#reassigned.has(operand.name) && scope.variables.get(operand.name)) || unknown;
      case "chain":
        return operand.names.reduce(fieldOf, this.#operand(operand.receiver, [], scope));
      case "pipeline":
        return this.#pipeline(operand, scope);
      case "function":
        return this.#call(operand.name, args, operand.place);
      default:
        return unknown;
    }
  }

  #call(name: string, args: Guess[], place: string): Guess {
    const builtIn = this.#userHelpers.has(name) ? undefined : this.#functions.get(name);
    if (!builtIn) return unknown;
    if (changesMaps.test(name)) this.#mapsChange = true;
    const from = queryOf(name, args, place);
    if (!from) return name === "dict" && this.#mapsChange ? unknown : resultOf(name, args, builtIn);
    this.#uses.push(from);
    return listOfAny([{ is: "object", from }]);
  }
}

function nested({ dot, variables }: Scope): Scope {
  return { dot, variables: new Map(variables) };
}
