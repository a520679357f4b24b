// The calls that a template makes when it queries once for each of 1,000 Services.
import { equal } from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { startGateway } from "../support/gateway.ts";
import { service } from "../support/objects.ts";
import type { TestCluster } from "../support/test-cluster.ts";
import { type Bench, meets, timeKubecast } from "./measure.ts";
import { podAddress, realisticPod } from "./realistic-pod.ts";
import { type StorePods, withCluster } from "./store-pods.ts";

const count = 1000;
const indexes = [...Array(count).keys()];
/** The Services, their pods, EndpointSlices and Endpoints: four lists of two pages. */
const handful = 8;

/** Each prints a Service's one address three times, from three queries. */
const templates = {
  handlebars: `{{#each (services "expose" namespace=vars.scope)}}{{metadata.name}}
{{~#each (pods spec.selector namespace=metadata.namespace)}} {{status.podIP}}{{/each}}
{{~#each (backends this min=1)}} {{ip}}{{/each}}
{{~#each (lookup (get "endpoints" metadata.name namespace=metadata.namespace) "subsets")}} {{addresses.[0].ip}}{{/each}}
{{/each}}`,
  go: `{{range services "expose" (trimPrefix "*" .Vars.scope)}}{{.Name}}
{{- range pods (print "app=" .Spec.Selector.app) .Namespace}} {{.Status.PodIP}}{{end}}
{{- range resources "endpointslices" (print "kubernetes.io/service-name=" .Name) .Namespace}} {{index .endpoints 0 "addresses" 0}}{{end}}
{{- range (index (endpoints (print "app=" .Name) .Namespace) 0).Subsets}} {{(index .Addresses 0).IP}}{{end}}
{{end}}`,
};

const layouts = [
  { title: "one namespace, Role", scope: "shop", namespaceOf: () => "shop" },
  { title: "100 namespaces, ClusterRole", scope: "*", namespaceOf: (index: number) => `team-${index % 100}` },
];
type Layout = (typeof layouts)[number];

export async function run(bench: Bench): Promise<boolean> {
  const met: boolean[] = [];
  for (const layout of layouts) {
    await withCluster(async (cluster, storePods) => {
      await fill(cluster, storePods, layout);
      for (const engine of ["handlebars", "go"] as const)
        met.push(await measure(bench, cluster, layout, engine));
    });
  }
  return met.every(Boolean);
}

async function fill(cluster: TestCluster, storePods: StorePods, { namespaceOf }: Layout): Promise<void> {
  await storePods(count, (index) => realisticPod(index, namespaceOf(index), 1));
  await pLimit(16).map(indexes, (index) => {
    const [name, namespace, ip] = [`app-${index}`, namespaceOf(index), podAddress(index)];
    const metadata = { name, namespace, labels: { app: name, "kubernetes.io/service-name": name } };
    const ports = [{ name: "http", port: 8080 }];
    return cluster.apply(
      service(name, {
        namespace,
        labels: { expose: "" },
        spec: { selector: { app: name }, clusterIP: "None" },
      }),
      { apiVersion: "v1", kind: "Endpoints", metadata, subsets: [{ addresses: [{ ip }], ports }] },
      {
        apiVersion: "discovery.k8s.io/v1",
        kind: "EndpointSlice",
        metadata,
        addressType: "IPv4",
        ports,
        endpoints: [{ addresses: [ip] }],
      },
    );
  });
}

async function measure(
  bench: Bench,
  cluster: TestCluster,
  { title, scope }: Layout,
  engine: keyof typeof templates,
): Promise<boolean> {
  const { folder } = bench;
  const resources = ["services", "pods", "endpoints", "endpointslices"];
  const rules = [{ apiGroups: ["", "discovery.k8s.io"], resources, verbs: ["list"] }];
  const token = await cluster.serviceAccountToken({ rules, namespace: scope === "*" ? undefined : scope });
  const gateway = await startGateway(cluster);
  const config = {
    store: "out",
    vars: { scope },
    clusters: { main: { server: gateway.server, token: { file: "token" } } },
    outputs: { "services.txt": { template: "template", engine } },
  };
  writeFileSync(join(folder, "kubecast.yaml"), JSON.stringify(config));
  writeFileSync(join(folder, "token"), token);
  writeFileSync(join(folder, "template"), templates[engine]);
  rmSync(join(folder, "out"), { recursive: true, force: true });
  const { seconds, peakMiB } = await timeKubecast(bench, ["sync"]).finally(gateway.stop);

  const lines = indexes.map((index) => `app-${index}${` ${podAddress(index)}`.repeat(3)}\n`);
  equal(readFileSync(join(folder, "out/services.txt"), "utf8"), lines.sort().join(""));
  console.log(`${title}, ${engine}: ${seconds.toFixed(2)} s, ${peakMiB.toFixed(0)} MiB`);
  // Every pass also asks once for the cluster's identity, whatever its queries.
  const lists = gateway.urls.filter((url) => !url.endsWith("/namespaces/kube-system"));
  return meets(`list requests for ${3 * count + 1} queries`, lists.length, handful);
}
