import type { RecordChange } from "../model/report.ts";
import { byRecord, planZone, type ZoneInputs, type ZonePlan } from "../plan/zone.ts";

const keyOf = ({ name, type, setIdentifier }: RecordChange): string =>
  JSON.stringify([name, type, setIdentifier]);

const changesOf = (plan: ZonePlan): RecordChange[] => [
  ...plan.writes.flatMap((write) => write.reports),
  ...plan.notes,
];

/** What `sync` would do to this listing. A deletion that only waits is shown as the deletion that it becomes. */
export function predictSync(
  inputs: Omit<ZoneInputs, "approve">,
): Pick<ZonePlan, "problems" | "held" | "unchanged"> & { changes: RecordChange[] } {
  const next = planZone({ ...inputs, approve: [] });
  const { problems, held, unchanged } = next;
  const approve = held ? [held.digest] : [];
  const eventual = changesOf(planZone({ ...inputs, rules: { ...inputs.rules, deleteAfter: 0 }, approve }));
  const doomed = new Set(eventual.filter(({ action }) => action === "delete").map(keyOf));
  const changes = changesOf(next).map((change): RecordChange => {
    if (change.action === "delete" || !doomed.has(keyOf(change))) return change;
    const when = change.action === "held" ? "once approved" : "once deleteAfter has passed";
    return { ...change, action: "delete", reason: `nothing wants it; it goes ${when}` };
  });
  return { changes: changes.sort(byRecord), unchanged, problems, held };
}
