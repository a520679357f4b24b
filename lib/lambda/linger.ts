import type { Config } from "../config/schema/config.ts";
import type { Report } from "../pass/report.ts";
import type { Scope } from "../pass/select.ts";
import { isWrite } from "../status/findings.ts";
import { createWatcher, type Watcher, type Watching } from "../watch/watcher.ts";
import type { Log } from "./invocation.ts";
import { LingerReport, writesOf } from "./linger-report.ts";
import { findingEntries } from "./log-entries.ts";
import type { LingerTimes } from "./timing.ts";

/** Kept between invocations, so that a warm one resumes its watches. */
export interface Lingerer {
  linger(scope: Scope, times: LingerTimes, onPass?: Watching["onReport"]): Promise<Report>;
  tokenExpiry: Watcher["tokenExpiry"];
  close(): void;
}

export function createLingerer(config: Config, log: Log): Lingerer {
  const watcher = createWatcher(config, {
    onNotice: (reason) => log({ level: "warn", message: "watch", fields: { reason } }),
  });
  return {
    async linger(scope, { stopAt, deadline }, onPass) {
      const stop = new AbortController();
      const logNews = newsLog(log);
      let timer: NodeJS.Timeout | undefined;
      let report: LingerReport | undefined;
      function onReport(pass: Report, cutShort: boolean): void {
        logNews(cutShort ? writesOf(pass) : pass);
        onPass?.(pass, cutShort);
        if (report) report.add(pass, cutShort);
        else {
          report = new LingerReport(pass);
          // Only now, so that every invocation has one complete pass to be judged by.
          timer = setTimeout(() => stop.abort(), Math.max(0, stopAt - Date.now()));
        }
      }
      await watcher
        .run({ ...scope, deadline, stop: stop.signal, onReport })
        .finally(() => clearTimeout(timer));
      // A run begins with a pass, or throws.
      return (report as LingerReport).whole();
    },
    tokenExpiry: watcher.tokenExpiry,
    close: watcher.close,
  };
}

/** Logs every write, and any other finding only if the pass before did not have it. */
function newsLog(log: Log): (report: Report) => void {
  let standing = new Set<string>();
  return (report) => {
    const before = standing;
    standing = new Set();
    for (const entry of findingEntries(report)) {
      const text = JSON.stringify(entry);
      if (report.dryRun || !isWrite(entry.fields)) standing.add(text);
      if (!before.has(text)) log(entry);
    }
  };
}
