import type { Report } from "../../pass/report.ts";
import { messageOf } from "../../util/errors.ts";
import type { Address } from "../../util/listen-address.ts";
import { escapeControls } from "../../util/printable.ts";
import { followNews } from "../../watch/news.ts";
import { supervise } from "../../watch/supervise.ts";
import { configOption, newCommand, onlyOption, type ReportFlags, reportContext } from "../arguments.ts";
import { configWithStore } from "../chosen-store.ts";
import { formatReport } from "../format/report.ts";
import { watchMetrics } from "../service/metrics.ts";
import { listenOption, runService, withCode } from "../service/service.ts";
import { exitStatus, log } from "../terminal.ts";

type Flags = ReportFlags & { listen?: Address; dryRun?: boolean };

function formatNews(news: Report, flags: Flags): string {
  if (flags.json) return `${escapeControls(JSON.stringify(news))}\n`;
  const context = reportContext(flags);
  const problems = news.problems.map(withCode);
  const lines = formatReport({ ...news, problems }, context)
    .split("\n")
    .filter(Boolean);
  return lines.map((line) => `${context.paint("dim", news.startedAt)} ${line}\n`).join("");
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
  let metrics: ReturnType<typeof watchMetrics> | undefined;
  let last: Report | undefined;
  const supervisor = supervise({
    load: (stop) => configWithStore(flags.config, stop),
    options: { only: flags.only, dryRun: flags.dryRun },
    onChange: () => metrics?.change(),
    onNotice: (message) => log("warning", message),
    onReport(report, cutShort) {
      if (!cutShort) last = report;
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
  await runService({
    ...supervisor,
    listen: flags.listen,
    metrics(prometheus) {
      metrics = watchMetrics(prometheus);
    },
    trouble: () => troubleIn(last),
  });
  return exitStatus.done;
}

function troubleIn(report: Report | undefined): string | undefined {
  if (!report) return "the first pass has not finished";
  const { failed, held } = report.totals;
  return report.ok ? undefined : `the last pass had ${failed} failed and ${held} held; see the log`;
}
