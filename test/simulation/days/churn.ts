// Ordinary days, in which nothing may be held.
import { named } from "../cluster.ts";
import { poolHost } from "../deployment.ts";
import { ailments } from "../probe-address.ts";
import type { Day } from "./day.ts";
import { times } from "./estate.ts";
import { type App, addressOf, type Site } from "./site.ts";
import { altered, type Story, without } from "./story.ts";

const edgeOf = ({ nodes }: Site) => nodes.filter(({ role }) => role === "edge");

async function removeApp(day: Day, site: Site, app: App): Promise<void> {
  // An hour on, earlier departures do not add to this one.
  await day.calmPass(70);
  day.change(site, { apps: without(site.apps, [app]) });
  await day.pass();
}

async function expectOutOfPool(day: Day, address: string): Promise<void> {
  await day.calmPass(1);
  if (day.world.oracle.published.has(`${poolHost} A ${address}`))
    day.world.fail("no hold under ordinary churn", `${address} is dead, and still in the pool`);
}

async function previews(day: Day): Promise<void> {
  const { loosened } = day.meant;
  const site = day.random.pick(day.sites);
  const settled = site.apps;
  const className = loosened ? "preview" : "nginx";
  // Many go within the hour, but without a source of their own only a few at a time.
  for (let round = loosened ? 2 : 5; round > 0; round--) {
    const count = loosened ? 6 + day.random.below(6) : 2 + day.random.below(2);
    const open = times(count, (index) => day.newApp(`pr-${round}-${index}-n`, { className }));
    day.change(site, { apps: [...settled, ...open] });
    await day.pass(4);
  }
  day.change(site, { apps: settled });
  await day.pass();
}

/** These fit any estate, so they also come before other stories. */
export const everyday: Record<string, Story> = {
  "one app is removed": {
    async tell(day) {
      const site = day.random.pick(day.sites);
      await removeApp(
        day,
        site,
        day.random.pick(site.apps.filter(({ hosts }) => hosts[0] !== named("both"))),
      );
    },
  },

  "a node dies": {
    async tell(day) {
      const site = day.random.pick(day.sites);
      const { nodes } = site;
      const node = day.random.pick(edgeOf(site));
      await day.pass();
      day.change(site, { nodes: altered(nodes, [node], { state: "dead" }) });
      await expectOutOfPool(day, addressOf(node));
      day.change(site, {
        nodes: day.random.chance(0.5) ? nodes : [...without(nodes, [node]), day.newNode()],
      });
      await day.pass();
    },
  },

  "a cluster scales down at night": {
    async tell(day) {
      const site = day.random.pick(day.sites);
      day.change(site, { nodes: [...site.nodes, ...times(day.random.pick([0, 9]), () => day.newNode())] });
      await day.calmPass();
      const toNothing = day.sites.length > 1 && day.random.chance(0.6);
      const leaving = without(edgeOf(site), toNothing ? [] : [day.random.pick(edgeOf(site))]);
      const staying = without(site.nodes, leaving);
      day.change(site, { nodes: altered(site.nodes, leaving, { state: "cordoned" }) });
      if (day.random.chance(0.5)) await day.pass();
      day.change(site, { nodes: staying });
      await day.pass();
      await day.settle();
      day.change(site, { nodes: [...staying, ...leaving.map(() => day.newNode())] });
      await day.pass(480);
    },
  },

  "every node is replaced": {
    async tell(day) {
      const site = day.random.pick(day.sites);
      const surge = day.random.pick([2, 3, site.nodes.length]);
      for (let old = site.nodes; old.length > 0; old = old.slice(surge)) {
        const leaving = old.slice(0, surge);
        const fresh = leaving.map(({ role }) => day.newNode(role));
        day.change(site, { nodes: [...site.nodes, ...fresh] });
        // Without the grant, only a node that outlives a pass tells an upgrade from another cluster.
        if (!site.hasGrant && day.meant.template && leaving.some(({ role }) => role === "edge"))
          await day.calmPass(1);
        day.change(site, { nodes: altered(site.nodes, leaving, { state: "cordoned" }) });
        if (day.random.chance(0.5)) await day.pass();
        day.change(site, { nodes: site.nodes.filter(({ state }) => !state) });
        await day.pass(3);
      }
    },
  },
};

export const churn: Record<string, Story> = {
  ...everyday,
  "previews come and go": { needs: { listed: false, loosened: false }, tell: previews },
  "previews vanish in bulk": { needs: { loosened: true }, tell: previews },

  "a namespace's only app is removed": {
    needs: { listed: true },
    async tell(day) {
      const [site] = day.sites;
      const app = site.apps.find(({ namespace }) => namespace === "docs");
      if (app) await removeApp(day, site, app);
    },
  },

  "apps are retired over a day": {
    needs: { shop: 10 },
    async tell(day) {
      const [site] = day.sites;
      for (let round = 0; round < 3; round++) {
        await day.calmPass(70);
        day.change(site, { apps: site.apps.slice(2) });
        await day.pass();
        await day.calmPass();
      }
    },
  },

  "a large app leaves a larger zone": {
    needs: { shop: 16, zones: 1 },
    async tell(day) {
      const [site] = day.sites;
      const app = day.newApp("shop", { names: 5 });
      day.change(site, { apps: [...site.apps, app] });
      await removeApp(day, site, app);
    },
  },

  "a cluster's last node dies": {
    needs: { clusters: 2 },
    async tell(day) {
      const site = day.random.pick(day.sites);
      const [last, ...others] = edgeOf(site);
      day.change(site, { nodes: without(site.nodes, others) });
      await day.settle();
      await day.pass();
      day.change(site, { nodes: altered(site.nodes, [last], { state: "dead" }) });
      await expectOutOfPool(day, addressOf(last));
    },
  },

  "nodes fail their probes": {
    needs: { probes: true, clusters: 2 },
    async tell(day) {
      const sick = edgeOf(day.random.pick(day.sites)).map(addressOf);
      for (const address of sick) ailments.set(address, day.random.pick(["refuses", "hangs"]));
      day.world.log(`${sick} fail their probes`);
      day.world.oracle.mean(day.meant);
      await day.pass();
      await expectOutOfPool(day, day.random.pick(sick));
      ailments.clear();
      day.world.oracle.mean(day.meant);
      await day.pass();
    },
  },

  "the config is edited as a node and an app leave": {
    needs: { listed: true, files: true },
    async tell(day) {
      const [site] = day.sites;
      const namespaces = ["new", ...(day.meant.namespaces ?? [])];
      await day.calmPass(70);
      day.edit({ namespaces, roles: ["edge", "spare"], template: "shop-reworded.hbs" });
      day.change(site, { nodes: without(site.nodes, edgeOf(site).slice(0, 1)), apps: site.apps.slice(1) });
      await day.pass();
    },
  },

  "a tenant's object grows past every limit": {
    async tell(day) {
      const [site] = day.sites;
      const bloat = day.random.pick([
        { hosts: 300, targets: 15_000 },
        { hosts: 10_000, targets: 0 },
      ]);
      const apps = altered(site.apps, [day.random.pick(site.apps)], { bloat });
      day.change(site, { apps: [...apps, day.newApp("blog")] });
      await day.pass();
    },
  },
};
