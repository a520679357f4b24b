// Bad days, in which nothing large may be lost until a person approves it.
import { named } from "../cluster.ts";
import type { Day } from "./day.ts";
import { type Needs, times } from "./estate.ts";
import type { Settings } from "./settings.ts";
import { type App, Site } from "./site.ts";
import { altered, type Story, without } from "./story.ts";

const appsIn = ({ apps }: Site, namespace: string) => apps.filter((app) => app.namespace === namespace);

/** Nobody notices for a while, often for longer than the guard's hour. */
async function linger(day: Day): Promise<void> {
  await day.pass();
  await day.calmPass();
  await day.pass(day.random.pick([3, 70, 600]));
  await day.calmPass();
}

/** The mistake is put right, or turns out to be meant. */
async function end(day: Day, putRight: () => void): Promise<void> {
  await linger(day);
  if (day.random.chance(0.4)) return day.approve();
  putRight();
  await day.pass();
}

const mistake = (needs: Needs, make: (day: Day) => Partial<Settings>): Story => ({
  needs,
  async tell(day) {
    day.mistake(make(day));
    await end(day, () => day.edit());
  },
});

/** A name that another cluster serves too is no loss: the address that is gone leaves it at once. */
function lose(day: Day, site: Site, apps: readonly App[]): void {
  day.troubled = true;
  const shared = apps.filter(({ hosts }) => day.sites.length > 1 && hosts[0] === named("both"));
  day.change(site, { apps: altered(without(site.apps, shared), apps, { lost: true }) });
}

const loss = (needs: Needs, choose: (sites: Site[]) => [Site, readonly App[]]): Story => ({
  needs,
  async tell(day) {
    const [site, lost] = choose(day.sites);
    const { apps } = site;
    lose(day, site, lost);
    await end(day, () => day.change(site, { apps }));
  },
});

const stagedRestore = (needs: Needs): Story => ({
  needs,
  async tell(day) {
    const [site] = day.sites;
    const restore = (apps: readonly App[]) =>
      day.change(site, { apps: altered(site.apps, apps, { lost: false }) });
    lose(day, site, site.apps);
    await linger(day);
    restore(site.apps.slice(1 + day.random.below(3)));
    await end(day, () => restore(site.apps));
  },
});

const leak = (needs: Needs): Story => ({
  needs: { ...needs, shop: 16 },
  async tell(day) {
    const [site] = day.sites;
    day.troubled = true;
    for (const count of times(6, () => 2 + day.random.below(2))) {
      day.change(site, { apps: without(site.apps, appsIn(site, "shop").slice(0, count)) });
      await day.pass();
      await day.calmPass();
    }
    await day.approve();
  },
});

/** It has nearly the same names, so no count gives it away. */
function lookalike(day: Day, site: Site, grant: boolean): Site {
  const other = new Site(`not-${site.uid}`, grant);
  const apps = site.apps.slice(1).map(({ namespace, hosts }) => ({ ...day.newApp(namespace), hosts }));
  day.change(other, { nodes: site.nodes.map(({ role }) => day.newNode(role)), apps });
  return other;
}

const swap = (grant: boolean): Story =>
  mistake({ grant }, (day) => {
    const [name, site] = day.random.pick(Object.entries(day.meant.clusters));
    return { clusters: { ...day.meant.clusters, [name]: lookalike(day, site, grant) } };
  });

/** Each name gets a TXT record from the config, so no name is ever left with nothing. */
const withTexts = ({ needs, tell }: Story): Story => ({
  needs,
  async tell(day) {
    day.edit({ texts: [...new Set(day.sites.flatMap(({ apps }) => apps.flatMap(({ hosts }) => hosts)))] });
    await day.settle();
    await tell(day);
  },
});

const mistype = (day: Day, namespace: string) => ({
  namespaces: day.meant.namespaces?.map((each) => (each === namespace ? `${each}x` : each)),
});

export const accidents: Record<string, Story> = {
  "a namespace is mistyped": mistake({ listed: true }, (day) =>
    mistype(day, day.random.pick(["shop", "blog"])),
  ),
  "the namespace of one app is mistyped": mistake({ listed: true }, (day) => mistype(day, "docs")),
  "a class is mistyped": withTexts(mistake({}, () => ({ className: "ngnix" }))),
  "a class is mistaken for one with as many names": {
    needs: { clusters: 1, zones: 1, listed: false },
    async tell(day) {
      const [site] = day.sites;
      const others = site.apps.map(({ hosts }) =>
        day.newApp("blog", { names: hosts.length, className: "internal" }),
      );
      day.change(site, { apps: [...site.apps, ...others] });
      day.mistake({ className: "internal" });
      await linger(day);
      await day.approve();
    },
  },
  "records drop out of the config": withTexts(mistake({ zones: 1 }, () => ({ texts: [] }))),
  "a pool's selector is mistyped": mistake({}, () => ({ roles: ["db"] })),
  // With so few apps, their number does not give it away.
  "a template's namespace is mistyped": mistake({ files: true, shop: 4 }, () => ({ template: "shpo.hbs" })),

  "a cluster is swapped": swap(true),
  "a cluster is swapped, without the grant": swap(false),

  "the config is copied to staging": {
    needs: { files: false },
    async tell(day) {
      const staging = lookalike(day, day.sites[0], day.random.chance(0.5));
      day.mistake({ store: "s3://staging", clusters: { [day.random.pick(["paris", "staging"])]: staging } });
      await end(day, () => day.edit());
    },
  },

  "a cluster drops out of the config": mistake({ clusters: 2 }, ({ sites: [paris] }) => ({
    clusters: { paris },
  })),

  "the store is moved": {
    needs: { files: false },
    async tell(day) {
      // The old store may hold a pause, so even the smallest loss must wait.
      const [site] = day.sites;
      const { apps } = site;
      day.mistake({ store: "s3://elsewhere" });
      lose(day, site, apps.slice(0, 1));
      await end(day, () => {
        day.change(site, { apps });
        day.edit();
      });
    },
  },

  "a cluster is renamed": {
    needs: { clusters: 2 },
    async tell(day) {
      const [paris, ohio] = day.sites;
      if (day.random.chance(0.5)) ohio.down = ["nodes", "apps", "namespaces"];
      // Until it has been read under its new name, nothing shows that it is the same.
      day.troubled = true;
      day.edit({ clusters: { paris, columbus: ohio } });
      await linger(day);
      ohio.down = [];
    },
  },

  "a cluster is restored in stages": stagedRestore({ files: false }),
  "a file's apps are restored in stages": stagedRestore({ files: true }),

  "a namespace is emptied": loss({ listed: true }, ([site]) => [site, appsIn(site, "blog")]),
  "a small file is emptied": loss({ listed: true, files: true, shop: 4 }, ([site]) => [
    site,
    appsIn(site, "shop"),
  ]),
  "a small cluster is emptied": loss({ clusters: 2, listed: false }, ([, site]) => [site, site.apps]),

  "a small zone is emptied": {
    needs: { zones: 3, files: false },
    async tell(day) {
      const [site] = day.sites;
      const app = day.newApp("shop", { zone: day.meant.zones[2], names: 2 });
      day.change(site, { apps: [...site.apps, app] });
      await day.settle();
      await loss({}, () => [site, [app]]).tell(day);
    },
  },

  "every zone loses its one name": {
    needs: { zones: 8, listed: false },
    async tell(day) {
      const [site] = day.sites;
      const spread = day.meant.zones.slice(2).map((zone) => day.newApp("far", { zone }));
      day.change(site, { apps: [...site.apps, ...spread] });
      await day.settle();
      await loss({}, () => [site, [...spread, ...appsIn(site, "blog")]]).tell(day);
    },
  },

  "a cluster's nodes lose their labels": {
    needs: { clusters: 2 },
    async tell(day) {
      const site = day.random.pick(day.sites);
      const { nodes } = site;
      day.troubled = true;
      day.change(site, { nodes: altered(nodes, nodes, { lost: true }) });
      await end(day, () => day.change(site, { nodes }));
    },
  },

  "names leak away": leak({ files: false }),
  "a file's apps leak away": leak({ files: true }),
};
