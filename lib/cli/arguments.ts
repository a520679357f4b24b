import { Command, Option } from "commander";
import { printableLines } from "../util/printable.ts";

export const defaultConfig = "./kubecast.yaml";

/** A parser that throws instead of exiting, with `examples` at the end of its help. */
export function newCommand(name: string, description: string, examples: string[]): Command {
  return new Command(name)
    .description(description)
    .exitOverride()
    .configureOutput({ outputError: (text, write) => write(printableLines(text).join("\n")) })
    .showHelpAfterError(`Run "${name} --help" for usage.`)
    .addHelpText("after", ["\nExamples:", ...examples].join("\n  "));
}

export function configOption(): Option {
  return new Option("-c, --config <file>", `the config, a path or an s3:// URL (default: ${defaultConfig})`);
}

/** An option that may be given several times; its value is a list, or undefined if it is absent. */
export function repeatable(flags: string, description: string): Option {
  return new Option(flags, `${description}; may repeat`).argParser((value, earlier: string[] | undefined) => [
    ...(earlier ?? []),
    value,
  ]);
}

/** A command line that can be pasted into a shell. */
export function shellLine(words: string[]): string {
  return words
    .map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(" ");
}
