import { printableLines } from "../util/printable.ts";

export const logLevels = ["debug", "info", "warn", "error"] as const;
export type LogLevel = (typeof logLevels)[number];

export class Log {
  level: LogLevel = "info";

  write(level: LogLevel, message: string): void {
    if (logLevels.indexOf(level) < logLevels.indexOf(this.level)) return;
    const text = printableLines(message.trimEnd()).join("\n  ");
    process.stderr.write(`${new Date().toISOString()} ${level}: ${text}\n`);
  }
}
