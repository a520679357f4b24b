import { loadConfig } from "../../config/load.ts";
import type { Report } from "../../pass/report.ts";
import { messageOf } from "../../util/errors.ts";
import type { Address } from "../../util/listen-address.ts";
import { escapeControls } from "../../util/printable.ts";
import { followNews } from "../../watch/news.ts";
import { configOption, defaultConfig, newCommand } from "../arguments.ts";
import { exitStatus } from "../exit-status.ts";
import { paintFor } from "../format/colour.ts";
import { formatReport } from "../format/report.ts";
import { onlyOption, type PassFlags, syncCommand } from "../pass-command.ts";
import { listenOption } from "../service/service.ts";
import { runWatchService } from "../service/watch.ts";
import { type WatchMetrics, watchMetrics } from "../service/watch-metrics.ts";
import { log } from "../terminal.ts";

type Flags = Omit<PassFlags, "approve"> & { listen?: Address; dryRun?: boolean };

function formatNews(news: Report, flags: Flags): string {
  if (flags.json) return `${escapeControls(JSON.stringify(news))}\n`;
  const paint = paintFor(process.stdout, process.env);
  const text = formatReport(news, { paint, cwd: process.cwd(), syncCommand: syncCommand(flags) });
  const lines = text.split("\n").filter(Boolean);
  return lines.map((line) => `${paint("dim", news.startedAt)} ${line}\n`).join("");
}

export async function run(args: string[]): Promise<number> {
  const flags = newCommand(
    "kubecast watch",
    "Sync now, and again whenever something that was read changes.",
    [
      "kubecast watch",
      "kubecast watch -c prod.yaml --listen 127.0.0.1:9090",
      "kubecast watch --dry-run --only example.com",
    ],
  )
    .addOption(configOption())
    .addOption(onlyOption())
    .addOption(listenOption())
    .option("--dry-run", "show what would change, and change nothing")
    .option("--json", "print a line of JSON for each pass that has news")
    .parse(args, { from: "user" })
    .opts<Flags>();

  const newsIn = followNews();
  let metrics: WatchMetrics | undefined;
  await runWatchService({
    load: (stop) => loadConfig(flags.config ?? defaultConfig, stop),
    options: { only: flags.only, dryRun: flags.dryRun },
    listen: flags.listen,
    metrics(prometheus) {
      metrics = watchMetrics(prometheus);
    },
    onListening: (url) => process.stderr.write(`serving /healthz and /metrics at ${url}\n`),
    onChange: () => metrics?.change(),
    onNotice: (message) => log("warning", message),
    onReport(report, cutShort) {
      metrics?.report(report, cutShort);
      const news = newsIn(report, cutShort);
      // Not awaited: a log that is full or gone must not stop the publishing.
      if (news) process.stdout.write(formatNews(news, flags));
    },
    onReloaded() {
      metrics?.reload("ok");
      process.stderr.write("reloaded the config\n");
    },
    onReloadFailed(error) {
      metrics?.reload("failed");
      log("error", `the new config is not used, and the old one stays:\n${messageOf(error)}`);
    },
  });
  return exitStatus.done;
}
