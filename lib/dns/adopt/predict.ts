import type { DnsConfig } from "../../config/schema/dns.ts";
import type { Problem } from "../../util/problems.ts";
import type { RecordChange, ZoneReport } from "../model/report.ts";
import { guardDeletions, stillHeld } from "../plan/deletion-guard.ts";
import { byRecord, planRecords, type RecordsInputs, type RecordsPlan } from "../plan/records.ts";

const keyOf = ({ name, type, setIdentifier }: RecordChange): string =>
  JSON.stringify([name, type, setIdentifier]);

const changesOf = (plan: RecordsPlan): RecordChange[] => [
  ...plan.writes.flatMap((write) => write.reports),
  ...plan.notes,
];

/** What `sync` would do to this listing. A deletion that only waits is shown as the deletion that it becomes. */
export function predictSync(
  inputs: RecordsInputs & { rules: DnsConfig },
): Pick<ZoneReport, "held" | "unchanged" | "changes"> & { problems: Problem[] } {
  const unguarded = planRecords(inputs);
  const [{ hold } = {}] = guardDeletions([{ departures: unguarded.departures, history: {} }], {
    ...inputs.rules,
    now: inputs.now,
  });
  const next = hold ? planRecords({ ...inputs, hold }) : unguarded;
  const { problems, unchanged } = next;
  const eventual = changesOf(planRecords({ ...inputs, rules: { ...inputs.rules, deleteAfter: 0 } }));
  const doomed = new Set(eventual.filter(({ action }) => action === "delete").map(keyOf));
  const changes = changesOf(next).map((change): RecordChange => {
    if (change.action === "delete" || !doomed.has(keyOf(change))) return change;
    const when = change.action === "held" ? "once approved" : "once deleteAfter has passed";
    return { ...change, action: "delete", reason: `nothing wants it; it goes ${when}` };
  });
  return { changes: changes.sort(byRecord), unchanged, problems, held: stillHeld(hold) };
}
