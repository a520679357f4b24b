import { groupBy } from "../../util/collections.ts";
import { sha256 } from "../../util/digest.ts";
import { messageOf } from "../../util/errors.ts";
import type { Problem } from "../../util/problems.ts";
import { type Checked, checkedKey, intervalOf, isIntervalApart } from "./checked.ts";
import { headersOf } from "./probe-headers.ts";
import { type ProbeMemory, probeMemoryOf } from "./probe-memory.ts";
import { type Outcome, outOfTime, probeTarget } from "./probe-target.ts";
import { type StreakJob, streaksKey, updateStreaks } from "./streak-store.ts";
import { afterProbe, type Streaks } from "./streaks.ts";

export interface ProbeJob extends StreakJob {
  /** A share of the time that is left, from when it is called. */
  probing(): AbortSignal;
  /** Whether a `checkedKey` that is not among `targets` is gone. Another zone may have it, or it may be unread. */
  mayForget(key: string): boolean;
}

const mostAtOnce = 64;

/** Probes the targets that are due, and counts the results. `unhealthy` holds `checkedKey`s. */
export async function judgeByProbes(
  targets: readonly Checked[],
  job: ProbeJob,
): Promise<{ unhealthy: Set<string>; problems: Problem[] }> {
  const memory = probeMemoryOf(job.store, job.dryRun);
  const current = new Map(targets.map((each) => [checkedKey(each), each]));
  const hasDeparted = (key: string): boolean => !current.has(key) && job.mayForget(key);
  const now = job.now.getTime();
  const due = [...current.values()].filter((each) => {
    const last = memory.last.get(checkedKey(each));
    return !last || isIntervalApart(each.check, last.at, now);
  });

  const began = performance.now();
  const outcomes = await probeAll(due, memory, job);
  // Timed from the end, so that a pass which tries again after slow probes does not repeat them.
  const endedAt = now + Math.round(performance.now() - began);
  for (const [each, outcome] of outcomes) memory.last.set(checkedKey(each), { outcome, at: endedAt });
  for (const key of memory.last.keys()) if (!current.has(key)) memory.last.delete(key);
  if (due.length > 0 || [...(memory.streaks?.keys() ?? [])].some(hasDeparted))
    await count(outcomes, hasDeparted, memory, job);

  const dueAt = ([key, { check }]: [string, Checked]): number =>
    (memory.last.get(key)?.at ?? now) + intervalOf(check);
  memory.nextProbeAt = undefined;
  for (const entry of current) memory.nextProbeAt = Math.min(dueAt(entry), memory.nextProbeAt ?? Infinity);
  return {
    unhealthy: new Set([...current.keys()].filter((key) => memory.streaks?.get(key)?.healthy === false)),
    problems: current.size > 0 ? problemsOf([...current.values()], memory, job.owner) : [],
  };
}

async function probeAll(due: Checked[], memory: ProbeMemory, job: ProbeJob): Promise<Map<Checked, Outcome>> {
  const outcomes = new Map<Checked, Outcome>();
  if (due.length === 0) return outcomes;
  const stop = job.probing();
  const now = job.now.getTime();
  const probe = (each: Checked): Promise<Outcome> =>
    headersOf(each.check, memory.secrets, now, stop).then(
      (headers) => probeTarget({ ...each, headers }, stop),
      (error) => ({ kind: "unmade", reason: messageOf(error) }),
    );
  // The order differs from round to round, so that targets which hang do not always starve the same others.
  const queue = due
    .map((each) => ({ each, rank: Number.parseInt(sha256(`${now} ${checkedKey(each)}`).slice(0, 8), 16) }))
    .sort((a, b) => a.rank - b.rank)
    .values();
  const work = async (): Promise<void> => {
    for (const { each } of queue) outcomes.set(each, stop.aborted ? outOfTime : await probe(each));
  };
  await Promise.all(Array.from({ length: mostAtOnce }, work));
  return outcomes;
}

async function count(
  outcomes: Map<Checked, Outcome>,
  hasDeparted: (key: string) => boolean,
  memory: ProbeMemory,
  job: ProbeJob,
): Promise<void> {
  const present = (streaks: Streaks = new Map()): Streaks =>
    new Map([...streaks].filter(([key]) => !hasDeparted(key)));
  const { streaks, saved, trouble } = await updateStreaks(job, (before) => {
    const after = present(before);
    for (const [each, outcome] of outcomes) {
      const key = checkedKey(each);
      const streak = afterProbe(after.get(key), outcome, each.check, job.now.getTime());
      if (streak) after.set(key, streak);
      else after.delete(key);
    }
    return after;
  });
  memory.trouble = trouble;
  memory.streaks = present(streaks ?? memory.streaks);
  if (saved) return;
  // A recovery that cannot be counted would never reach its threshold.
  for (const [key, { outcome }] of memory.last)
    if (outcome.kind === "passed" || outcome.kind === "refused") memory.streaks.delete(key);
}

const wording = { failed: "failed its probe", unmade: "was not probed", refused: "stays, unprobed" };

function problemsOf(targets: Checked[], { last, trouble }: ProbeMemory, owner: string): Problem[] {
  const notes = targets.flatMap((each) => {
    const outcome = last.get(checkedKey(each))?.outcome;
    if (!outcome || outcome.kind === "passed") return [];
    return [{ ...each, lasting: outcome.lasting, text: `${wording[outcome.kind]}: ${outcome.reason}` }];
  });
  const problems = [...groupBy(notes, ({ name }) => name)].flatMap(([source, own]) =>
    [...groupBy(own, ({ text }) => text)].map(([text, [first, ...more]]): Problem => {
      const others = more.length > 0 ? ` (and ${more.length} more)` : "";
      return {
        level: first?.lasting ? "error" : "warning",
        code: "probe-failed",
        source,
        message: `${first?.target}${others} ${text}`,
      };
    }),
  );
  return trouble
    ? [...problems, { level: "warning", code: "probe-counts", source: streaksKey(owner), message: trouble }]
    : problems;
}
