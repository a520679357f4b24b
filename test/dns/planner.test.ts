// The pure planner and the guard, as tables: what the zone holds and what is wanted, against the plan.
import { expect, test } from "vitest";
import { tagsOfOrigins } from "../../lib/dns/model/origin.ts";
import { plainSet } from "../../lib/dns/model/record-set.ts";
import { guardDeletions } from "../../lib/dns/plan/deletion-guard.ts";
import { byRecord, planRecords } from "../../lib/dns/plan/records.ts";
import { applyChanges } from "../../lib/dns/zones/file.ts";

const start = Date.parse("2030-01-01T00:00:00Z");
const origin = { rank: 2, input: "objects", tenant: "shop", item: "app" };

/** `LABEL TYPE VALUE,VALUE [TTL]` */
function setOf(row) {
  const [label, type, values, ttl = 60] = row.split(" ");
  return plainSet(`${label}.example.com`, type, Number(ttl), values.split(","));
}

function planned(listing, wanted, { owner = "prod", minutes = 0, unknowns = [], hold, ...rules } = {}) {
  const claims = wanted
    .map(setOf)
    .map((set) => ({ name: set.Name.slice(0, -1), set, origin, source: "app" }));
  return planRecords({
    zone: { name: "example.com", id: "Z1", private: false, shared: false },
    listing,
    wanted: { claims, unknowns, unguarded: [] },
    owner,
    rules: { policy: "sync", deleteAfter: 0, ...rules },
    balancing: { entries: [], clusters: {} },
    now: new Date(start + minutes * 60_000),
    hold,
  });
}

const after = (listing, plan) =>
  applyChanges(
    listing,
    plan.writes.flatMap((write) => write.changes),
  );
const ownedBy = (owner, ...rows) => after([], planned([], rows, { owner }));
const ours = (...rows) => ownedBy("prod", ...rows);

const told = ({ writes, notes }) =>
  [...writes.flatMap((write) => write.reports), ...notes]
    .sort(byRecord)
    .map(({ action, name, type, after: set }) =>
      [action, name.split(".")[0], type, set?.values].join(" ").trim(),
    );

const [one, two] = ["192.0.2.1", "192.0.2.2"];
const unread = { level: "error", code: "cluster-unread", source: "source", message: "down", rank: 2 };
const unknowns = [{ ...unread, fed: tagsOfOrigins([origin]) }];

test.each([
  ["a new name", [], [`a A ${one}`], {}, [`create a A ${one}`]],
  ["an equal name", ours(`a A ${one}`), [`a A ${one}`], {}, []],
  ["values in another order", ours(`a A ${one},${two}`), [`a A ${two},${one}`], {}, []],
  ["a new value", ours(`a A ${one}`), [`a A ${two}`], {}, [`update a A ${two}`]],
  ["a new TTL", ours(`a A ${one}`), [`a A ${one} 5`], {}, [`update a A ${one}`]],
  [
    "a second type",
    ours(`a A ${one}`),
    [`a A ${one}`, "a AAAA 2001:db8::1"],
    {},
    ["create a AAAA 2001:db8::1"],
  ],
  [
    "an address for a CNAME",
    ours("a CNAME b.example.org"),
    [`a A ${one}`],
    {},
    [`create a A ${one}`, "delete a CNAME"],
  ],
  ["two claims of one tenant", [], [`a A ${one}`, `a A ${two}`], {}, [`create a A ${one},${two}`]],
  ["a gone name", ours(`a A ${one}`), [], {}, ["delete a A"]],
  ["a gone name that must wait", ours(`a A ${one}`), [], { deleteAfter: 60_000 }, ["delete-later a A"]],
  ["a gone name under upsert-only", ours(`a A ${one}`), [], { policy: "upsert-only" }, ["skip a A"]],
  [
    "a new value under create-only",
    ours(`a A ${one}`),
    [`a A ${two}`],
    { policy: "create-only" },
    [`skip a A ${two}`],
  ],
  ["a name whose input is unread", ours(`a A ${one}`), [], { unknowns }, ["held a A"]],
  ["an unmarked record that nothing wants", [setOf(`a A ${one}`)], [], {}, []],
  ["an unmarked record in the way", [setOf(`a A ${one}`)], [`a A ${two}`], {}, [`failed a A ${two}`]],
  ["another owner's name that nothing wants", ownedBy("other", `a A ${one}`), [], {}, []],
  [
    "another owner's name in the way",
    ownedBy("other", `a A ${one}`),
    [`a A ${two}`],
    {},
    [`failed a A ${two}`],
  ],
])("%s", (_, listing, wanted, settings, expected) => {
  const plan = planned(listing, wanted, settings);
  expect(told(plan)).toEqual(expected);
  expect(planned(after(listing, plan), wanted, settings).writes).toEqual([]);
});

test.each([
  [0, "delete-later a A"],
  [1, "delete-later a A"],
  [2, "delete a A"],
])("%i minutes into a wait of two: %s", (minutes, expected) => {
  const listing = ours(`a A ${one}`);
  const waiting = after(listing, planned(listing, [], { deleteAfter: 120_000 }));
  expect(told(planned(waiting, [], { deleteAfter: 120_000, minutes }))).toEqual([expected]);
});

test.each([
  [1, 1, "delete"],
  [2, 2, "held"],
  [20, 4, "delete"],
  [20, 6, "delete"],
  [20, 7, "held"],
  [10, 4, "delete"],
  [10, 5, "held"],
])("of %i names %i go: %s", (owned, gone, action) => {
  const rows = Array.from({ length: owned }, (_, n) => `n${n} A ${one}`);
  const [listing, wanted] = [ours(...rows), rows.slice(gone)];
  const { departures } = planned(listing, wanted);
  const judged = (approve = []) =>
    guardDeletions([{ departures, history: {} }], { maxDeletePercent: 30, approve, now: new Date(start) })[0]
      .hold;
  const hold = judged();
  const actionsUnder = (verdict) =>
    told(planned(listing, wanted, { hold: verdict })).map((line) => line.split(" ")[0]);
  expect(actionsUnder(hold)).toEqual(Array(gone).fill(action));
  expect(actionsUnder(judged([hold?.digest]))).toEqual(Array(gone).fill("delete"));
});
