import type { Kept, Outage } from "../../cluster/kept.ts";
import { putUnlessThere } from "../../store/put-unless-there.ts";
import type { Store, StoredObject } from "../../store/store.ts";
import { sha256 } from "../../util/digest.ts";
import { LostRace, messageOf } from "../../util/errors.ts";
import type { Budget } from "../budget.ts";
import { formatDocument, parseDocument, type StateDocument } from "./document.ts";

/** Where one document is, and the digest of the settings that its content must have been derived under. */
export interface Place {
  key: string;
  cluster: string;
  about: string;
  settings: string;
}

export interface Keeping {
  store: Store;
  budget: Budget;
  now(): Date;
  dryRun: boolean;
  /** Otherwise a lost race is a write that failed. */
  mayStartOver: boolean;
}

/** What this process knows of a key from earlier passes, so that an idle one downloads nothing. */
interface Known {
  last?: { version: string; document: ReturnType<typeof parseDocument>; parsed?: unknown };
  /** Something newer was published, so the stored content must not stand in. */
  outdated?: boolean;
}

const knownByStore = new WeakMap<Store, Map<string, Known>>();

/** One document during one attempt at a pass. */
export class StateSlot implements Kept {
  readonly place: Place;
  used = false;
  outage: (Outage & { since?: string }) | undefined;
  warning: string | undefined;
  readonly #keeping: Keeping;
  readonly #known: Known;
  #observed: { stored?: StoredObject; error?: unknown } = {};
  #loading: Promise<StateDocument> | undefined;

  constructor(place: Place, keeping: Keeping) {
    this.place = place;
    this.#keeping = keeping;
    const known = knownByStore.get(keeping.store) ?? new Map<string, Known>();
    this.#known = known.get(place.key) ?? {};
    knownByStore.set(keeping.store, known.set(place.key, this.#known));
  }

  async observe(signal: AbortSignal): Promise<void> {
    this.#observed = await this.#keeping.store.head(this.place.key, signal).then(
      (stored) => ({ stored }),
      (error: unknown) => ({ error }),
    );
  }

  async recall(): Promise<unknown> {
    // `keep` meets the same failure, and reports it.
    const { content } = await this.#load().catch((): StateDocument => ({}));
    const { last, outdated } = this.#known;
    if (content?.settings !== this.place.settings || outdated) return undefined;
    if (last && "content" in last.document && last.document.content === content) {
      last.parsed ??= JSON.parse(content.json);
      return last.parsed;
    }
    return JSON.parse(content.json);
  }

  async keep(json: string | undefined, outage?: Outage): Promise<string | undefined> {
    const { dryRun, mayStartOver } = this.#keeping;
    this.used = true;
    this.outage = outage;
    try {
      await this.#update(json, outage);
      if (json !== undefined && !dryRun) this.#known.outdated = false;
    } catch (error) {
      if (error instanceof LostRace) {
        // Only the time was at stake, and the winner has seen the cluster as late as we have.
        if (json === undefined) return undefined;
        if (mayStartOver) throw error;
      }
      const state = `the last known state of ${this.place.about}`;
      if (json !== undefined && !dryRun) {
        if (this.#mayStandIn()) return `${state} cannot be updated, so its changes wait: ${messageOf(error)}`;
        this.#known.outdated = true;
      }
      this.warning = `${state} is not kept: ${messageOf(error)}`;
    }
    return undefined;
  }

  /** Whether the store may hold a document that another process of this version would use. */
  #mayStandIn(): boolean {
    const { stored, error } = this.#observed;
    return Boolean(stored || error) && !("laterFormat" in (this.#cached()?.document ?? {}));
  }

  async #update(json: string | undefined, outage: Outage | undefined): Promise<void> {
    const { store, budget, now, dryRun } = this.#keeping;
    const { key, about, settings } = this.place;
    const { stored } = this.#observed;
    const fresh = json === undefined ? undefined : { settings, json };
    if (fresh && !outage) {
      if (dryRun) return;
      // The usual cold pass: the digest tells that nothing differs, without a download.
      const isUnseen = stored !== undefined && !this.#cached();
      if (isUnseen && stored.sha256 === sha256(formatDocument(about, { content: fresh }))) return;
    }

    const before = await this.#load();
    const unreadSince = outage && (before.unreadSince ?? now().toISOString());
    if (outage) this.outage = { ...outage, since: unreadSince };
    const document = { unreadSince, content: fresh ?? before.content };
    const same = !fresh || (json === before.content?.json && settings === before.content?.settings);
    if ((same && unreadSince === before.unreadSince) || dryRun || !budget.hasTime()) return;

    const body = formatDocument(about, document);
    const write = { body, contentType: "application/json", timestamp: now().toISOString(), secret: false };
    const after = await putUnlessThere(
      store,
      key,
      { ...write, expected: stored?.version },
      budget.observing(),
    );
    this.#known.last = { version: after.version, document };
  }

  /** The observed version, if this process has its body. */
  #cached(): Known["last"] {
    const { last } = this.#known;
    return last?.version === this.#observed.stored?.version ? last : undefined;
  }

  #load(): Promise<StateDocument> {
    this.#loading ??= this.#download().then((document) => {
      if (!("laterFormat" in document)) return document;
      const format = `format ${document.laterFormat}`;
      throw new Error(`${this.place.key} was written by a newer kubecast (${format}); upgrade this one`);
    });
    return this.#loading;
  }

  async #download(): Promise<ReturnType<typeof parseDocument>> {
    const { stored, error } = this.#observed;
    if (error) throw error;
    if (!stored) return {};
    const cached = this.#cached();
    if (cached) return cached.document;
    const found = await this.#keeping.store.get(this.place.key, this.#keeping.budget.observing());
    if (!found) return {};
    this.#known.last = { version: found.version, document: parseDocument(found.body) };
    return this.#known.last.document;
  }
}
