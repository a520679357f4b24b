// A cluster as plain facts, which both the oracle and the objects that kubecast reads are made from.
import { answerFrom } from "../../lib/cluster/snapshot/snapshot.ts";
import type { Answer, Query } from "../../lib/cluster/types.ts";
import { node } from "../support/objects.ts";
import type { Random } from "./random.ts";

export const zoneName = "example.com";
export const named = (label: string): string => `${label}.${zoneName}`;
export const balancedHost = named("shop");
export const weightedHost = named("split");

export interface Node {
  name: string;
  ip: string;
  ready: boolean;
  cordoned: boolean;
}

/** An Ingress. Without targets, or with a bad annotation, it is neither gone nor known. */
export interface App {
  host: string;
  targets: string[];
  invalid?: boolean;
}

/** Never changed, so that a read can be remembered. */
export interface Facts {
  nodes: readonly Node[];
  apps: readonly App[];
}

export class Cluster {
  readonly name: string;
  facts: Facts = { nodes: [], apps: [] };
  /** The lists that fail. */
  down: string[] = [];
  /** Every address and host name that it ever had. No other cluster has them. */
  readonly values = new Set<string>();
  readonly #number: number;
  readonly #hosts: string[];
  readonly #random: Random;
  #earlier: Facts = this.facts;
  #answering?: { facts: Facts; answer(query: Query): Answer };

  constructor(name: string, number: number, hosts: string[], random: Random) {
    [this.name, this.#number, this.#hosts, this.#random] = [name, number, hosts, random];
    const nodes = Array.from({ length: 1 + random.below(3) }, () => this.#newNode());
    this.facts = { nodes, apps: hosts.filter(() => random.chance(0.75)).map((host) => this.#newApp(host)) };
  }

  answer(query: Query): Answer {
    const { facts } = this;
    if (this.#answering?.facts !== facts) {
      const nodes = facts.nodes.map((each) => node(each.name, { ...each, external: [each.ip] }));
      const apps = facts.apps.map((app) => ingressOf(app, this.name));
      this.#answering = { facts, answer: answerFrom([systemNamespace(this.name), ...nodes, ...apps]) };
    }
    return this.#answering.answer(query);
  }

  change(): void {
    const { pick, chance } = this.#random;
    const { nodes, apps } = this.facts;
    const [one, host] = [pick(nodes), pick(this.#hosts)];
    const others = apps.filter((app) => app.host !== host);
    const alter = (how: Partial<Node>) => nodes.map((each) => (each === one ? { ...each, ...how } : each));
    const changed = pick<() => Partial<Facts>>([
      () => ({ nodes: [...nodes, this.#newNode()] }),
      () => ({ nodes: [...nodes.filter((each) => each !== one), this.#newNode()] }),
      () => ({ nodes: nodes.filter((each) => each !== one) }),
      () => ({ nodes: alter(chance(0.7) ? { ready: !one?.ready } : { cordoned: !one?.cordoned }) }),
      () => ({ apps: [...others, this.#newApp(host)] }),
      () => ({ apps: [...others, this.#newApp(host)] }),
      () => ({ apps: others }),
      () => ({
        apps: [...others, chance(0.5) ? { host, targets: [] } : { ...this.#newApp(host), invalid: true }],
      }),
      () => (chance(0.6) ? { apps: [] } : { nodes: nodes.map((each) => ({ ...each, ready: false })) }),
      () => this.#earlier,
    ])();
    [this.#earlier, this.facts] = [this.facts, { ...this.facts, ...changed }];
  }

  #newValue(format: (serial: number) => string = (serial) => `203.0.113.${serial}`): string {
    const value = format(this.#number * 60 + (this.values.size % 60));
    this.values.add(value);
    return value;
  }

  #newNode(): Node {
    const ip = this.#newValue();
    return { name: `n${ip.split(".")[3]}`, ip, ready: true, cordoned: false };
  }

  /** Only a name of one cluster, or a balanced one, changes type: elsewhere one cluster would have to lose. */
  #newApp(host: string): App {
    const mayChangeType = host !== weightedHost && host !== named("both");
    const kind = mayChangeType ? this.#random.below(6) : 5;
    if (kind === 0) return { host, targets: [this.#newValue((n) => `web-${n}.eu-west-1.elb.amazonaws.com`)] };
    if (kind === 1) return { host, targets: [this.#newValue((n) => `lb${n}.example.net`)] };
    if (kind === 2 && host !== balancedHost)
      return { host, targets: [this.#newValue(), this.#newValue((n) => `2001:db8::1:${n}`)] };
    return { host, targets: kind === 3 ? [this.#newValue(), this.#newValue()] : [this.#newValue()] };
  }
}

export const systemNamespace = (uid: string) => ({
  apiVersion: "v1",
  kind: "Namespace",
  metadata: { name: "kube-system", uid },
});

export const objectName = ({ host }: App): string => host.split(".")[0] as string;

function ingressOf(app: App, cluster: string) {
  const notes = {
    ...(app.invalid && { "aws-weight": "heavy" }),
    ...(app.host === weightedHost && {
      "set-identifier": cluster,
      "aws-weight": app.invalid ? "heavy" : "10",
    }),
  };
  const annotations = Object.fromEntries(
    Object.entries(notes).map(([key, value]) => [`external-dns.kubernetes.io/${key}`, value]),
  );
  const ingress = app.targets.map((target) =>
    /^[\d.]+$|:/.test(target) ? { ip: target } : { hostname: target },
  );
  return {
    apiVersion: "networking.k8s.io/v1",
    kind: "Ingress",
    metadata: { name: objectName(app), namespace: "default", annotations },
    spec: { rules: [{ host: app.host }] },
    status: { loadBalancer: { ingress } },
  };
}

export function describeFacts({ nodes, apps }: Facts): string {
  const states = nodes.map(
    ({ name, ready, cordoned }) => name + (ready ? "" : "(NotReady)") + (cordoned ? "(cordoned)" : ""),
  );
  const hosts = apps.map(
    (app) => `${objectName(app)}=${app.targets.join("+")}${app.invalid ? "(invalid)" : ""}`,
  );
  return [...states, ...hosts].join(" ") || "nothing";
}
