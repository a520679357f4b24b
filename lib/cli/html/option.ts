import { writeFile } from "node:fs/promises";
import { Option } from "commander";
import { ConfigError, messageOf } from "../../util/errors.ts";

export function htmlOption(): Option {
  return new Option("--html [file]", "write a self-contained page to this file, or else print it");
}

export function checkHtml(flags: { html?: string | true; json?: boolean; markdown?: boolean }): void {
  const { html, json, markdown } = flags;
  if (html === true && (json || markdown))
    throw new ConfigError(`--html and --${json ? "json" : "markdown"} cannot share stdout; give --html FILE`);
  // `--html prod.yaml` must not overwrite a config.
  if (typeof html === "string" && !/\.html?$/i.test(html))
    throw new ConfigError(`--html writes to a file whose name ends in .html, not to "${html}"`);
}

export async function writePage(file: string, page: string): Promise<void> {
  await writeFile(file, page).catch((error: unknown) => {
    throw new Error(`cannot write the page to ${file}: ${messageOf(error)}`);
  });
}
