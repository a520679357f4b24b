import { type FileReport, isCurrent } from "./puller.ts";

export interface News {
  level: "info" | "error";
  message: string;
}

const pastTense = { create: "created", update: "updated", repair: "repaired" };

/** What a poll has to say. A lasting problem is told when it starts, changes and ends. */
export function newsOf(reports: FileReport[], earlier: FileReport[]): News[] {
  const before = new Map(earlier.map((report) => [report.dest, report]));
  return reports.flatMap((report) => fileNews(report, before.get(report.dest)));
}

function fileNews(report: FileReport, before: FileReport | undefined): News[] {
  const { dest, action, reloaded, sourceError, installError } = report;
  const news: News[] = [];
  const tell = (level: News["level"], message: string) => news.push({ level, message });
  if (sourceError && sourceError !== before?.sourceError) tell("error", `${dest}: ${sourceError}`);

  // The other lines repeat a command's output, which was logged as it came.
  if (action === "failed") tell("error", `${dest}: ${installError?.split("\n")[0]}`);
  else if (action !== "unchanged")
    tell("info", `${pastTense[action]} ${dest}${reloaded ? " and reloaded" : ""}`);
  else if (reloaded) tell("info", `ran the reload still owed for ${dest}`);
  else if (isCurrent(report) && !(before && isCurrent(before))) tell("info", `${dest} is up to date`);
  return news;
}
