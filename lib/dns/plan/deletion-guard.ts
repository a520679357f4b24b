// Judges what zones are about to lose: each zone, each input in it, and each of those over all zones together.

import {
  approvalDigest,
  type History,
  isLarge,
  livePeaks,
  type Size,
  type Tally,
  withPeak,
} from "../../guard/history.ts";
import { groupBy, sortedUnique } from "../../util/collections.ts";
import type { NameCounts } from "../model/marker.ts";
import { inputTag, tenantTag } from "../model/origin.ts";
import type { ZoneReport } from "../model/report.ts";
import type { ConfiguredInput } from "../model/wanted.ts";
import type { ZoneIdentity } from "../wanted/assign-zones.ts";

/** What a plan does to one of the owner's names, in record sets. */
export interface NameFate {
  name: string;
  /** Of the inputs that fed it. */
  tags: string[];
  /** Those that it has and that are still wanted, and those that it has after the plan. */
  kept: number;
  after: number;
  /** Those that are no longer wanted, due or still waiting. */
  leaving: number;
  /** They were still wanted when the zone was last written. */
  fresh?: boolean;
  /** They are held: among how many names. */
  held?: number;
  /** It seems to be gone too, but an unread input keeps it for now. */
  unsure?: boolean;
  /** Nothing wants it, and any unread or faulty input keeps it. */
  spared?: boolean;
  /** A node's own name, which goes with its node. */
  unguarded?: boolean;
}

export interface Departures {
  zone: string;
  /** Tells this zone's and owner's digests from all others. */
  scope: string;
  names: NameFate[];
}

/** The guard's verdict on a zone. Once approved, its sets go without waiting. */
export type Hold = NonNullable<ZoneReport["held"]> & { approved: boolean; among: NameCounts };

export interface GuardRules {
  maxDeletePercent: number;
  approve?: readonly string[];
  inputs?: readonly ConfiguredInput[];
  /** The digests that an earlier attempt of this pass held. */
  heldBefore?: readonly string[];
  /** The scopes of the zones that could not be listed, and so cannot show their part of a loss. */
  unlisted?: readonly string[];
  now: Date;
}

/** `of` is in record sets, and `left` in names. */
interface Loss {
  lost: Size;
  of: number;
  left: number;
  /** The least that `maxDeletePercent` counts as. */
  atLeast?: number;
}

/** One scope in one zone. */
interface Measure {
  label: string;
  zone: Departures;
  /** What would be held, and what is lost in this pass and over the hour. */
  leaving: NameFate[];
  losses: Loss[];
  maxDeletePercent: number;
  /** Its source's settings are not those that fed the names. */
  changed?: boolean;
  wasOneApp?: boolean;
  tally: Tally;
}

export const guardScope = (owner: string, { name, id }: ZoneIdentity): string => [owner, name, id].join(" ");

const wholeZone = "zone";

export const ownGuardTag = ({ source }: ConfiguredInput): string => inputTag(`guard ${source}`);

const labelOf = ({ source, part }: ConfiguredInput): string =>
  part ? `${part.join(" ")} of ${source}` : source;

function sizeBy(names: readonly NameFate[], field: "kept" | "after" | "leaving"): Size {
  const counted = names.filter((each) => each[field] > 0);
  return [counted.reduce((sum, each) => sum + each[field], 0), counted.length];
}

const plus = (a: Size, b: Size, sign = 1): Size => [a[0] + sign * b[0], a[1] + sign * b[1]];

/** Against the highest recent size. What is held already is neither lost nor there. */
function netLoss(peaks: Tally["peaks"] = [], after: Size, held: readonly NameFate[]): Loss {
  const base = plus(peaks[0]?.[1] ?? after, peaks[0] ? sizeBy(held, "leaving") : [0, 0], -1);
  const [sets, names] = plus(base, after, -1);
  // A name that keeps another set is not seen to go, and few names have over three.
  return { lost: [sets, Math.max(names, Math.floor(sets / 3))], of: base[0], left: after[1] };
}

function measureZone(
  zone: Departures,
  history: History,
  { maxDeletePercent, inputs = [], now }: GuardRules,
): Measure {
  const own = inputs.filter((each) => each.maxDeletePercent !== undefined).map(ownGuardTag);
  const names = zone.names.filter((each) => !each.unguarded && !each.tags.some((tag) => own.includes(tag)));
  const held = names.filter((each) => each.held);
  const leaving = names.filter((each) => each.leaving > 0 && !each.held);
  const [kept, unsure] = [
    sizeBy(names, "kept"),
    sizeBy(
      names.filter((each) => each.unsure),
      "kept",
    ),
  ];
  const fresh = leaving.filter((each) => each.fresh);
  const before: Size = [
    kept[0] + sizeBy([...fresh, ...held], "leaving")[0],
    names.filter((each) => each.kept > 0 || each.fresh || each.held).length,
  ];
  const earlier = history.tallies?.[wholeZone];
  const peaks = fresh.length > 0 ? withPeak(earlier, before, now) : livePeaks(earlier, now);
  // Names that come do not make up for those that an edit drops: a mistyped name template swaps them all.
  // What the clusters swap by themselves, as with previews, is churn until it is most of the zone.
  const steady = inputs.filter((each) => history.tallies?.[labelOf(each)]?.settings === each.settings);
  const isChurn = fresh.every(
    ({ tags, kept: stays }) =>
      stays === 0 && steady.some((each) => each.tags.some((tag) => tags.includes(tag))),
  );
  const atOnce = {
    lost: plus(sizeBy(history.tallies ? fresh : leaving, "leaving"), unsure),
    of: kept[0] + sizeBy(leaving, "leaving")[0],
    left: sizeBy(zone.names, "kept")[1] - unsure[1],
    atLeast: isChurn && unsure[0] === 0 ? 50 : 0,
  };
  const net = { ...netLoss(peaks, sizeBy(names, "after"), held), left: sizeBy(zone.names, "after")[1] };
  return { label: wholeZone, zone, leaving, losses: [atOnce, net], maxDeletePercent, tally: { peaks } };
}

/** The inputs of the config, and those that it had when they last fed a name. */
function measureInputs(
  zone: Departures,
  { tallies = {} }: History,
  { inputs = [], now, ...rules }: GuardRules,
): Measure[] {
  const current = new Map(inputs.map((input) => [labelOf(input), input]));
  const labels = sortedUnique([...current.keys(), ...Object.keys(tallies)]).filter(
    (label) => label !== wholeZone,
  );
  const byName = new Map(zone.names.map((each) => [each.name, each]));
  const unwanted = zone.names.filter((each) => each.leaving > 0 || each.spared);
  const own = inputs.filter((each) => each.maxDeletePercent !== undefined).map(ownGuardTag);
  return labels.map((label): Measure => {
    const [input, earlier] = [current.get(label), tallies[label]];
    const maxDeletePercent = input?.maxDeletePercent ?? rules.maxDeletePercent;
    if (input && !input.names)
      return { label, zone, leaving: [], losses: [], maxDeletePercent, tally: earlier ?? {} };

    const part = input?.part ?? earlier?.part;
    // A source that lists namespaces fed only from those.
    const parts = part
      ? [part]
      : labels.flatMap((each) =>
          each.endsWith(` of ${label}`) && tallies[each]?.part ? [tallies[each].part] : [],
        );
    const tenants = parts.flatMap(([kind, tenant]) => (kind === "namespace" ? tenantTag({ tenant }) : []));
    const ownTag = input?.maxDeletePercent === undefined ? undefined : ownGuardTag(input);
    const fed = unwanted.filter(
      ({ tags }) =>
        tags.some((tag) => earlier?.tags?.includes(tag)) &&
        (tenants.length === 0 || tags.some((tag) => tenants.includes(tag))) &&
        !tags.some((tag) => tag !== ownTag && own.includes(tag)),
    );
    const leaving = fed.filter((each) => !each.held && !each.spared);
    const size = sizeBy(
      [...(input?.names ?? [])].flatMap((name) => byName.get(name) ?? []),
      "after",
    );
    // Entries of one kind share their tags, so an input has lost no more than its own size shows.
    const [drop, fresh] = [
      plus(earlier?.size ?? size, size, -1),
      sizeBy(
        leaving.filter((each) => each.fresh),
        "leaving",
      ),
    ];
    const lost: Size = [Math.min(drop[0], fresh[0]), Math.min(drop[1], fresh[1])];
    const held = fed.filter((each) => each.held);
    const peaks =
      lost[0] > 0
        ? withPeak(earlier, plus(plus(size, lost), sizeBy(held, "leaving")), now)
        : livePeaks(earlier, now);
    return {
      label,
      zone,
      leaving: lost[0] > 0 ? leaving : [],
      // What goes after the rest is held, and leaves nothing, is a part of that loss.
      losses: [netLoss(peaks, size, size[0] > 0 ? held : [])],
      maxDeletePercent,
      wasOneApp: earlier?.isOneApp && held.length === 0,
      changed: earlier !== undefined && earlier.settings !== input?.settings,
      // An unread input keeps some of its names for now, and their loss must still show afterwards.
      tally:
        drop[0] > 0 && fed.some(({ name, spared }) => spared && !input?.names?.has(name))
          ? { ...earlier, peaks }
          : {
              size,
              peaks,
              settings: input?.settings,
              isOneApp: input?.objects === 1 || undefined,
              tags: input?.tags ?? earlier?.tags,
              part,
            },
    };
  });
}

/** The same scope in every zone. A private zone's copies of a public zone's names count once. */
function together(measures: Measure[]): Measure {
  const lostIn = ({ losses }: Measure): number => losses[0]?.lost[0] ?? 0;
  const distinct = [...groupBy(measures, ({ zone }) => zone.zone).values()].map(
    (twins) => twins.sort((a, b) => lostIn(b) - lostIn(a))[0] as Measure,
  );
  const [first] = distinct as [Measure];
  const losses = first.losses.map((_, at) =>
    distinct
      .flatMap(({ losses: own }) => own[at] ?? [])
      .reduce((a, b) => ({
        lost: plus(a.lost, b.lost),
        of: a.of + b.of,
        left: a.left + b.left,
        atLeast: Math.max(a.atLeast ?? 0, b.atLeast ?? 0),
      })),
  );
  return {
    ...first,
    losses,
    leaving: measures.flatMap(({ leaving }) => leaving),
    changed: measures.some(({ changed }) => changed),
    wasOneApp: measures.every(({ leaving, wasOneApp }) => wasOneApp || leaving.length === 0),
  };
}

function reasonToHold(
  { label, leaving, losses, maxDeletePercent, changed, wasOneApp }: Measure,
  where: string,
): string | undefined {
  if (leaving.length === 0) return undefined;
  const isZone = label === wholeZone;
  if (!isZone && maxDeletePercent === 100) return undefined;
  for (const [at, { lost, of, left, atLeast = 0 }] of losses.entries()) {
    const [sets, names] = lost;
    const isOneApp = wasOneApp && !changed && names <= leaving.length;
    const isAll = names >= 2 && left === 0 && !isOneApp;
    if (!isAll && !isLarge(lost, of, Math.max(atLeast, maxDeletePercent))) continue;
    const when = (isZone ? at > 0 : names > leaving.length) ? " within the last hour" : "";
    const over = `over maxDeletePercent (${maxDeletePercent})`;
    if (isZone)
      return isAll
        ? `all ${names} of this owner's names${where} are no longer wanted${when}`
        : `${sets} of ${of} record sets${where} are no longer wanted${when}, ${over}`;
    const loss = isAll
      ? `fed ${names} names${where} and now feeds none`
      : `has lost ${sets} of its ${of} record sets${where}${when}, ${over}`;
    return `${label} ${loss}${changed ? ", just as the source's settings changed" : ""}`;
  }
  return undefined;
}

export interface Judged {
  hold?: Hold;
  history: History;
}

export function guardDeletions(
  zones: readonly { departures: Departures; history: History }[],
  rules: GuardRules,
): Judged[] {
  const measured = zones.map(({ departures, history }) => [
    measureZone(departures, history, rules),
    ...measureInputs(departures, history, rules),
  ]);
  const overAll = new Map(
    [...groupBy(zones.length > 1 ? measured.flat() : [], ({ label }) => label)].map(([label, own]) => [
      label,
      reasonToHold(together(own), " in all zones"),
    ]),
  );
  const begun = new Set([
    ...(rules.heldBefore ?? []),
    ...zones.flatMap(({ history }) => history.heldWith ?? []),
  ]);
  const judged = zones.map(({ departures, history }, at) => {
    const measures = measured[at] ?? [];
    const tripped = measures.flatMap((each) => {
      const reason =
        reasonToHold(each, "") ?? (each.leaving.length > 0 ? overAll.get(each.label) : undefined);
      return reason ? { ...each, reason } : [];
    });
    const hold = holdOf(departures, history, tripped, begun, rules);
    // What a person has approved is no loss to be counted again.
    const tallies = measures.map(({ label, tally }) => [
      label,
      hold?.approved ? { ...tally, peaks: [] } : tally,
    ]);
    return { hold, isNew: tripped.length > 0, history: { ...history, tallies: Object.fromEntries(tallies) } };
  });
  const digests = judged.flatMap(({ hold, isNew }) => (isNew && stillHeld(hold)?.digest) || []).sort();
  return judged.map(({ hold, isNew, history }) => {
    const held = stillHeld(hold)?.reason;
    const heldWith =
      held === undefined
        ? undefined
        : isNew && digests.length > 1
          ? [...digests, ...(rules.unlisted ?? []).map((scope) => approvalDigest(scope))]
          : history.heldWith;
    return { hold, history: { ...history, held, heldWith } };
  });
}

function holdOf(
  { scope, names: all }: Departures,
  history: History,
  tripped: (Measure & { reason: string })[],
  begun: ReadonlySet<string>,
  rules: GuardRules,
): Hold | undefined {
  const stamped = all.filter(({ held }) => held);
  const namesOf = (some: NameFate[]): string[] => sortedUnique([...stamped, ...some].map(({ name }) => name));
  const leaving = all.filter((each) => each.leaving > 0 && !each.unguarded);
  // A hold whose markers were not all written is finished, although what is left of it may be small.
  const isUnfinished =
    (stamped.length > 0 && history.tallies !== undefined && history.held === undefined) ||
    begun.has(approvalDigest(scope, ...namesOf(leaving))) ||
    (stamped.length === 0 && begun.has(approvalDigest(scope)));
  const names = namesOf(isUnfinished ? leaving : tripped.flatMap((each) => each.leaving));
  if (names.length === 0) return undefined;
  const digest = approvalDigest(scope, ...names);
  const reason =
    (tripped.length > 0 ? explain(tripped, rules) : history.held) ??
    `${names.length} of ${Math.max(names.length, stamped[0]?.held ?? 0)} names are no longer wanted, and were held`;
  const owned = all.filter((each) => each.kept + each.leaving > 0);
  const among = { owned: owned.length, guarded: owned.filter(({ unguarded }) => !unguarded).length };
  return { digest, names, reason, approved: rules.approve?.includes(digest) ?? false, among };
}

/** The widest loss, the narrowest that explains it, and the filters that match nothing. */
function explain(tripped: (Measure & { reason: string })[], { inputs = [] }: GuardRules): string {
  const narrowest =
    tripped.findLast(({ tally }) => tally.part && tally.part[0] !== "cluster") ?? tripped.at(-1);
  const zone = tripped.find(({ label }) => label === wholeZone);
  const empty = tripped.some(({ changed }) => changed)
    ? inputs.filter(({ part, names }) => part && names?.size === 0)
    : [];
  const hints = empty.slice(0, 3).map((input) => `${labelOf(input)} matches nothing`);
  return [...new Set([zone?.reason, narrowest?.reason, ...hints])].filter(Boolean).join("; ");
}

export function stillHeld(hold: Hold | undefined): ZoneReport["held"] {
  return hold && !hold.approved ? { digest: hold.digest, names: hold.names, reason: hold.reason } : undefined;
}
