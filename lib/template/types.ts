import type { ClusterReader, Pool } from "../cluster/types.ts";
import type { SyntaxName } from "./syntaxes.ts";

export interface RenderInputs {
  reader: ClusterReader;
  /** For queries that name no cluster; needed only where there are several. */
  cluster?: string;
  vars: Record<string, unknown>;
  /** Names of the environment variables that the template may read. */
  env: readonly string[];
  pool?: Pool;
  allowSecrets: boolean;
  /** Of the result. It decides what is escaped, and what text from a cluster may not hold. */
  syntax: SyntaxName;
  timestamp: Date;
  /** Render as kube-template does: with any variable, and with no value where there is none. */
  dropIn?: boolean;
  /** Past this much computing, `TooSlow` is thrown. Default: the stated limit. */
  timeLimitMs?: number;
  /** Given the lines of `log`, also by a render that fails. Without it, Handlebars skips that helper. */
  onLog?(lines: string[]): void;
}

export interface Rendered<Result> {
  result: Result;
  /** The result may hold a Secret's content: keep it out of diffs, logs and errors. */
  secret: boolean;
  /** It used the real clock or randomness, so it changes every pass. */
  volatile: boolean;
  /** The values of the variables that it read, and what helpers made of them. An unset one is empty. */
  fromEnv: string[];
}

/**
 * Both methods throw `Held` where a query is unread or below its `min`, or a value is unfit to print, and an `Error`
 * that names file and line for a fault in the template. No message holds a Secret's content or a variable's value.
 */
export interface Template {
  /** Of its text and its partials, wherever they are kept. */
  digest?: string;
  renderFile(inputs: RenderInputs): Promise<Rendered<Buffer>>;
  /** The result parsed as YAML, in which no interpolated text can change the structure. */
  renderData(inputs: RenderInputs): Promise<Rendered<unknown>>;
}
