// What a story is told with: changes to clusters and the config, and passes with and without faults.
import type { Report } from "../../../lib/pass/report.ts";
import { clock } from "../clock.ts";
import { digestsOf, type Installation, Process } from "../process.ts";
import type { Random } from "../random.ts";
import { World } from "../world.ts";
import { Losses } from "./losses.ts";
import { configOf, describeSettings, type Settings } from "./settings.ts";
import type { App, Node, Site } from "./site.ts";

export class Day {
  readonly world: World<Losses>;
  readonly random: Random;
  /** The settings without any mistake. */
  meant!: Settings;
  /** Something has happened that may be held. */
  troubled = false;
  #deployed!: Settings;
  #installation!: Installation;
  #processes: Process[] = [];
  #serial = 0;
  readonly #stores = new Map<string, Installation["objects"]>();
  readonly #faultRate: number;

  constructor(random: Random) {
    this.random = random;
    this.world = new World(random, (world) => new Losses(world));
    this.#faultRate = random.pick([0, 0.01, 0.02, 0.05]);
  }

  get sites(): Site[] {
    return Object.values(this.meant.clusters);
  }

  newNode(role: Node["role"] = "edge"): Node {
    const serial = ++this.#serial;
    return { name: `${role}${serial}`, serial, role };
  }

  newApp(namespace: string, { zone = this.meant.zones[0], names = 1, className = "nginx" } = {}): App {
    const serial = ++this.#serial;
    const name = `${namespace}${serial}`;
    const hosts = Array.from({ length: names }, (_, index) => `${name}-${index}.${zone}`);
    return { name, serial, namespace, hosts, className, target: `198.51.100.${serial}` };
  }

  change(site: Site, facts: Partial<Pick<Site, "nodes" | "apps">>): void {
    Object.assign(site, facts);
    this.world.log(`${site.uid} has ${site.describe()}`);
    this.world.oracle.mean(this.meant);
  }

  /** Deploys a change that is meant. Without one, it corrects a mistake. */
  edit(changes: Partial<Settings> = {}): void {
    this.meant = { ...this.meant, ...changes };
    this.world.oracle.mean(this.meant);
    this.#deploy(this.meant);
  }

  mistake(changes: Partial<Settings>): void {
    this.troubled = true;
    this.#deploy({ ...this.meant, ...changes });
  }

  /** A pass with faults. It may be left halfway, to meet the story's next change and overlap the next pass. */
  async pass(minutesLater = 1): Promise<void> {
    const { chance, pick, below } = this.random;
    const { scheduler, log } = this.world;
    if (this.#isBusy()) this.#start();
    await this.drain();
    clock.advance(minutesLater * 60_000);
    scheduler.faultRate = this.#faultRate;
    this.world.pageSize = pick([30, 300, 300]);
    const failing = chance(this.#faultRate * 4) ? pick(Object.values(this.#deployed.clusters)) : undefined;
    const lists = failing?.down ?? [];
    if (failing) {
      failing.down = [
        ...lists,
        ...pick([["nodes", "apps", "namespaces"], ["nodes"], ["apps"], ["namespaces"]]),
      ];
      log(`${failing.uid} fails to list [${failing.down}]`);
    }
    // A digest of something else must release nothing.
    const approve = chance(0.2) ? ["0123456789ab"] : [];
    this.#start({
      parts: pick([undefined, undefined, ["dns"], this.meant.template && ["outputs"]]),
      approve,
    });
    await this.drain(chance(0.25) ? below(20) : undefined);
    if (failing) failing.down = lists;
  }

  /** A whole pass, alone and without faults. Gives the digests of what it holds. */
  async calmPass(minutesLater = 3, approve: string[] = []): Promise<string[]> {
    await this.drain();
    clock.advance(minutesLater * 60_000);
    this.world.scheduler.faultRate = 0;
    this.world.pageSize = 300;
    const process = this.#start({ approve });
    await this.drain();
    return digestsOf(process.report);
  }

  /** All that is meant must be published and nothing else, with no approval and nothing held. */
  async settle(): Promise<void> {
    const { oracle, fail } = this.world;
    const missing = () => [...oracle.meant].filter((item) => !oracle.published.has(item));
    const extra = () => [...oracle.published].filter((item) => !oracle.meant.has(item));
    let held = await this.calmPass();
    if (missing().length + extra().length > 0) held = await this.calmPass();
    if (held.length > 0) fail("a hold ends with its cause", `${held} is still held`);
    if (missing().length + extra().length > 0)
      fail("two passes converge", `[${missing()}] is missing, and [${extra()}] is left`);
    oracle.settled();
    this.troubled = false;
  }

  /** A person decides that things are to stay as they are, and approves the holds. */
  async approve(): Promise<void> {
    const { oracle, log, fail } = this.world;
    let held = await this.calmPass();
    log("a person accepts the loss");
    oracle.approving = true;
    this.meant = this.#deployed;
    for (const site of this.sites) {
      const nodes = site.nodes.map((node) => (node.lost ? { ...node, role: "none" as const } : node));
      this.change(site, { nodes, apps: site.apps.filter(({ lost }) => !lost) });
    }
    const [site] = this.sites;
    const { apps } = site;
    this.change(site, { apps: [...apps, this.newApp("common")] });
    const later = await this.calmPass();
    if (held.some((digest) => !later.includes(digest)))
      fail("a digest outlives other changes", `${held} became ${later}`);
    // Trusting a cluster may bring a loss to light, which needs an approval of its own.
    for (let round = 0; round < 3 && held.length > 0; round++) {
      const approved = held;
      held = await this.calmPass(3, approved);
      if (held.some((digest) => approved.includes(digest)))
        fail("an approval ends its hold", `${held} is held after ${approved} was approved`);
    }
    await this.settle();
    // What was approved must not add to the next departure.
    this.change(site, { apps });
  }

  /** Serves so many requests, or all. */
  async drain(steps = Number.POSITIVE_INFINITY): Promise<void> {
    const { world } = this;
    await world.untilAllWait();
    for (let left = steps; left > 0 && this.#isBusy() && !world.failure; left--) {
      world.scheduler.step();
      await world.untilAllWait();
    }
  }

  #isBusy(): boolean {
    return !this.world.scheduler.isQuiet || this.#processes.some(({ busy, dead }) => busy && !dead);
  }

  /** Processes live on while only the clusters behind the addresses differ. */
  #deploy(settings: Settings): void {
    this.world.log(`deployed: ${describeSettings(settings)}`);
    const members = Object.entries(settings.clusters).map(([name, site]) => ({
      name,
      get down() {
        return site.down;
      },
      answer: (query) => site.answer(query),
    }));
    const textOf = (each?: Settings) =>
      JSON.stringify(each && { ...each, clusters: Object.keys(each.clusters) });
    if (textOf(settings) === textOf(this.#deployed)) this.#installation.members = members;
    else {
      const { store, template } = settings;
      const objects = this.#stores.get(store) ?? new Map();
      this.#stores.set(store, objects);
      const templates = { "shop.hbs": template };
      this.#installation = { config: configOf(settings), store, objects, members, templates, views: [] };
    }
    this.#deployed = settings;
  }

  #start(options: Parameters<Process["start"]>[1] = {}): Process {
    const { world } = this;
    if (this.#isBusy()) world.scheduler.note("passes overlap");
    let process = this.#processes.find((each) => !each.busy && each.deployment === this.#installation);
    if (!process || this.random.chance(0.2)) {
      process = new Process(`prod#${this.#processes.length + 1}`, this.#installation, world);
      this.#processes.unshift(process);
    }
    if (!world.failure) process.start(55, options, (report) => this.#checkHolds(report));
    return process;
  }

  #checkHolds({ zones, holds = [] }: Report): void {
    const reasons = [...zones.flatMap(({ held }) => held ?? []), ...holds].map(({ reason }) => reason);
    for (const reason of reasons) this.world.log(`held: ${reason}`);
    if (reasons.length > 0 && !this.troubled) this.world.fail("no hold under ordinary churn", reasons[0]);
  }
}
