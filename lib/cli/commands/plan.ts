import { Option } from "commander";
import type { Report } from "../../pass/report.ts";
import { print } from "../../util/print.ts";
import { newCommand } from "../arguments.ts";
import { exitStatus } from "../exit-status.ts";
import { hasChanges } from "../format/report.ts";
import { checkHtml, htmlOption, writePage } from "../html/file.ts";
import { type PassFlags, passFor, printReport, reportContext, withPassOptions } from "../pass-command.ts";

interface Flags extends PassFlags {
  exitCode?: boolean;
  html?: string | true;
  markdown?: boolean;
}

async function pageOf(report: Report, flags: Flags): Promise<string> {
  const { planPage } = await import("../html/page.ts");
  return planPage(report, reportContext(flags));
}

async function printPlan(report: Report, flags: Flags): Promise<void> {
  if (flags.html === true) return print(await pageOf(report, flags));
  if (!flags.markdown) return printReport(report, flags);
  const { formatMarkdown } = await import("../format/markdown.ts");
  return print(formatMarkdown(report, reportContext(flags)));
}

export async function run(args: string[]): Promise<number> {
  const flags = withPassOptions(
    newCommand("kubecast plan", "Show what sync would change, and change nothing.", [
      "kubecast plan",
      "kubecast plan -c prod.yaml --only haproxy.cfg --only example.com",
      "kubecast plan --exit-code --json > plan.json",
      "kubecast plan --html plan.html",
      "kubecast plan --markdown > comment.md   # for a pull request",
    ]),
  )
    .addOption(htmlOption())
    .addOption(new Option("--markdown", "print the report as a pull request's comment").conflicts("json"))
    .option("--exit-code", "exit with status 3 when there are changes")
    .parse(args, { from: "user" })
    .opts<Flags>();
  checkHtml(flags);

  const report = await passFor(flags, { dryRun: true, diffs: true });
  await printPlan(report, flags);
  if (typeof flags.html === "string") await writePage(flags.html, await pageOf(report, flags));
  if (!report.ok) return exitStatus.failed;
  return flags.exitCode && hasChanges(report) ? exitStatus.changes : exitStatus.done;
}
