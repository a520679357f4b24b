import { basename } from "node:path";
import { suggest } from "../../config/nearest.ts";
import { messageOf } from "../../util/errors.ts";
import type { Delimiters, Source } from "../engine.ts";
import { limits } from "../limits.ts";
import { lex, type Token } from "./lex.ts";
import { parseCharacter, parseNumber, parseString } from "./literals.ts";
import {
  type Command,
  type Control,
  type Operand,
  type Pipeline,
  placesIn,
  type Statement,
} from "./syntax.ts";

type FunctionNames = ReadonlyMap<string, unknown>;

const keywords = new Set("block break continue define else end if range template with".split(" "));

/** The templates that a file defines, by name. Its own text is named as the file is. */
export function parse(
  source: Source,
  delimiters: Delimiters,
  functions: FunctionNames,
): Map<string, Statement[]> {
  return new Parser(source, delimiters, functions).file(basename(source.location));
}

export function isBlank(body: Statement[]): boolean {
  return body.every((statement) => statement.kind === "text" && statement.text.trim() === "");
}

class Parser {
  readonly #defined = new Map<string, Statement[]>();
  readonly #tokens: Token[];
  readonly #placeOf: (offset: number) => string;
  readonly #functions: FunctionNames;
  #at = 0;
  #variables = ["$"];
  #loops = 0;
  #depth = 0;

  constructor(source: Source, delimiters: Delimiters, functions: FunctionNames) {
    this.#tokens = lex(source.text, delimiters);
    this.#placeOf = placesIn(source);
    this.#functions = functions;
  }

  file(name: string): Map<string, Statement[]> {
    const body = this.#list();
    const next = this.#next();
    if (next.kind !== "end") this.#unexpected(next, "the template");
    this.#add(next, name, body);
    return this.#defined;
  }

  #fail(token: Token, message: string): never {
    throw new Error(`${this.#placeOf(token.offset)}: ${message}`);
  }

  #unexpected(token: Token, context: string): never {
    this.#fail(token, `unexpected ${JSON.stringify(token.text.slice(0, 40))} in ${context}`);
  }

  /** The very next token, even a space. */
  #here(): Token {
    const token = this.#tokens[Math.min(this.#at, this.#tokens.length - 1)] as Token;
    return token.kind === "fault" ? this.#fail(token, token.text) : token;
  }

  #peek(): Token {
    while (this.#here().kind === "space") this.#at++;
    return this.#here();
  }

  #next(): Token {
    const token = this.#peek();
    this.#at++;
    return token;
  }

  #accept(text: string): boolean {
    const token = this.#peek();
    const matches = token.text === text && (token.kind === "word" || token.kind === "mark");
    if (matches) this.#at++;
    return matches;
  }

  #close(context: string): void {
    const token = this.#next();
    if (token.kind !== "close") this.#unexpected(token, context);
  }

  #nested<Result>(token: Token, parseInner: () => Result): Result {
    if (++this.#depth > limits.goNesting)
      this.#fail(
        token,
        `nests deeper than ${limits.goNesting}; flatten it, or use a dict in place of else if`,
      );
    const result = parseInner();
    this.#depth--;
    return result;
  }

  #literal<Result>(token: Token, read: (text: string) => Result): Result {
    try {
      return read(token.text);
    } catch (error) {
      this.#fail(token, messageOf(error));
    }
  }

  /** Stops before the end of the text, or the word `end` or `else`. */
  #list(): Statement[] {
    const list: Statement[] = [];
    while (this.#peek().kind !== "end") {
      const token = this.#next();
      if (token.kind === "text") {
        list.push({ kind: "text", text: token.text });
        continue;
      }
      const first = this.#peek();
      if (first.kind === "word" && (first.text === "end" || first.text === "else")) break;
      if (this.#depth === 0 && this.#accept("define")) {
        const name = this.#name("define");
        this.#close("define");
        this.#define(first, name);
      } else list.push(this.#action(first));
    }
    return list;
  }

  #end(opening: Token): void {
    if (this.#peek().kind === "end") this.#fail(opening, `this ${opening.text} has no end`);
    if (!this.#accept("end")) this.#unexpected(this.#peek(), opening.text);
    this.#close("end");
  }

  #action(first: Token): Statement {
    for (const kind of ["if", "with", "range"] as const) {
      if (this.#accept(kind)) return this.#nested(first, () => this.#control(kind, first));
    }
    for (const kind of ["break", "continue"] as const) {
      if (!this.#accept(kind)) continue;
      this.#close(kind);
      return this.#loops > 0 ? { kind } : this.#fail(first, `${kind} outside range`);
    }
    if (!this.#accept("template") && !this.#accept("block")) return this.#closedPipeline("command");
    const place = this.#placeOf(first.offset);
    const name = this.#name(first.text);
    const isBlock = first.text === "block";
    const pipeline = isBlock || this.#peek().kind !== "close" ? this.#pipeline(first.text) : undefined;
    this.#close(first.text);
    if (isBlock) this.#define(first, name);
    return { kind: "template", place, name, pipeline };
  }

  #name(context: string): string {
    const token = this.#next();
    return token.kind === "string" ? this.#literal(token, parseString) : this.#unexpected(token, context);
  }

  #define(opening: Token, name: string): void {
    const outer = [this.#variables, this.#loops] as const;
    [this.#variables, this.#loops] = [["$"], 0];
    const body = this.#nested(opening, () => this.#list());
    [this.#variables, this.#loops] = outer;
    this.#end(opening);
    this.#add(opening, name, body);
  }

  #add(opening: Token, name: string, body: Statement[]): void {
    if (isBlank(this.#defined.get(name) ?? [])) this.#defined.set(name, body);
    else if (!isBlank(body)) this.#fail(opening, `multiple definition of template ${JSON.stringify(name)}`);
  }

  #control(kind: Control["kind"], opening: Token): Control {
    const place = this.#placeOf(opening.offset);
    const known = this.#variables.length;
    const pipeline = this.#closedPipeline(kind);
    if (kind === "range") this.#loops++;
    const body = this.#list();
    if (kind === "range") this.#loops--;
    let otherwise: Statement[] = [];
    const hasElse = this.#accept("else");
    const next = this.#peek();
    if (hasElse && kind !== "range" && next.text === kind) otherwise = [this.#action(next)];
    else {
      if (hasElse) {
        this.#close("else");
        otherwise = this.#list();
      }
      this.#end(opening);
    }
    this.#variables.length = known;
    return { kind, place, pipeline, body, otherwise };
  }

  #closedPipeline(context: string): Pipeline {
    const pipeline = this.#pipeline(context);
    this.#close(context);
    return pipeline;
  }

  #declarations(context: string): Pick<Pipeline, "variables" | "assigns"> {
    const start = this.#at;
    const first = this.#next();
    if (first.kind === "variable") {
      const variables = [first.text];
      const isPair = context === "range" && this.#accept(",");
      if (isPair && this.#peek().kind === "variable") variables.push(this.#next().text);
      else if (isPair) this.#fail(first, "range can only initialize variables");
      const assigns = this.#accept("=");
      if (assigns || this.#accept(":=")) return { variables, assigns };
      if (this.#accept(",")) this.#fail(first, `too many declarations in ${context}`);
    }
    this.#at = start;
    return { variables: [], assigns: false };
  }

  #endsPipeline(): boolean {
    const { kind, text } = this.#peek();
    return kind === "close" || text === ")";
  }

  #pipeline(context: string): Pipeline {
    const first = this.#peek();
    const place = this.#placeOf(first.offset);
    const { variables, assigns } = this.#declarations(context);
    this.#variables.push(...variables);
    const commands: Command[] = [];
    while (!this.#endsPipeline()) {
      const start = this.#peek();
      const command = this.#command();
      if (commands.length > 0 && ["dot", "nil", "constant", "number"].includes(command[0].kind)) {
        this.#fail(start, `non executable command in pipeline stage ${commands.length + 1}`);
      }
      commands.push(command);
    }
    if (commands.length === 0) this.#fail(first, `missing value for ${context}`);
    return { kind: "pipeline", place, variables, assigns, commands };
  }

  #command(): Command {
    const command: Command = [this.#operand()];
    for (;;) {
      const spaced = this.#here().kind === "space";
      if (this.#endsPipeline() || this.#accept("|")) return command;
      if (!spaced) this.#unexpected(this.#here(), "operand");
      command.push(this.#operand());
    }
  }

  #operand(): Operand {
    const token = this.#next();
    const receiver = this.#term(token);
    const isField = ({ kind, text }: Token) => kind === "field" && text !== ".";
    const names = isField(token) ? [token.text.slice(1)] : [];
    if (names.length === 0 && !["variable", "function", "pipeline"].includes(receiver.kind)) return receiver;
    while (isField(this.#here())) names.push(this.#next().text.slice(1));
    return names.length > 0 ? { kind: "chain", place: receiver.place, receiver, names } : receiver;
  }

  #term(token: Token): Operand {
    const { kind, text } = token;
    const place = this.#placeOf(token.offset);
    if (kind === "field") return { kind: "dot", place };
    if (kind === "string") return { kind: "constant", place, value: this.#literal(token, parseString) };
    if (kind === "number" || kind === "character") {
      const number = this.#literal(token, kind === "number" ? parseNumber : parseCharacter);
      return { kind: "number", place, number };
    }
    if (kind === "variable") {
      if (this.#variables.lastIndexOf(text) < 0) this.#fail(token, `undefined variable "${text}"`);
      return { kind, place, name: text };
    }
    if (text === "(") {
      const pipeline = this.#nested(token, () => this.#pipeline("parenthesized pipeline"));
      return this.#accept(")") ? pipeline : this.#fail(token, "unclosed left paren");
    }
    if (kind !== "word" || keywords.has(text)) this.#unexpected(token, "command");
    if (text === "nil") return { kind: "nil", place };
    if (text === "true" || text === "false") return { kind: "constant", place, value: text === "true" };
    if (this.#functions.has(text)) return { kind: "function", place, name: text };
    const advice = suggest(text, [...this.#functions.keys()]);
    this.#fail(token, `function "${text}" not defined${advice.endsWith("?") ? `; ${advice}` : ""}`);
  }
}
