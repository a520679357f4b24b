// The same text from a Go template and from a Handlebars one, with the objects already in memory.
import { equal } from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ClusterReader, KubeObject } from "../../lib/cluster/types.ts";
import { loadTemplate } from "../../lib/template/load.ts";
import { type Bench, median, meets } from "./measure.ts";
import { realisticNode } from "./realistic-node.ts";

const pairs = 9;

function pod(index: number): KubeObject {
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: `web-${index}`, namespace: "default", labels: { app: `app-${index % 50}` } },
    spec: { containers: [{ name: "web", image: "web:1", ports: [{ containerPort: 8080 }] }] },
    status: { phase: index % 10 ? "Running" : "Pending", podIP: `10.1.${index >> 8}.${index & 255}` },
  };
}

const workloads = [
  {
    plural: "nodes",
    count: 5000,
    make: realisticNode,
    go: '{{range nodes}}{{.Name}}{{range .Status.Addresses}}{{if eq .Type "ExternalIP"}} {{.Address}}{{end}}{{end}};{{end}}',
    handlebars:
      '{{#each (nodes)}}{{metadata.name}}{{#each status.addresses}}{{#if (eq type "ExternalIP")}} {{address}}{{/if}}{{/each}};{{/each}}',
  },
  {
    plural: "pods",
    count: 20_000,
    make: pod,
    go: '{{range pods}}{{if eq .Status.Phase "Running"}}{{.Name}} {{.Labels.app}} {{.Status.PodIP}}{{range .Spec.Containers}}{{range .Ports}}:{{.ContainerPort}}{{end}}{{end}};{{end}}{{end}}',
    handlebars:
      '{{#each (pods)}}{{#if (eq status.phase "Running")}}{{metadata.name}} {{metadata.labels.app}} {{status.podIP}}{{#each spec.containers}}{{#each ports}}:{{containerPort}}{{/each}}{{/each}};{{/if}}{{/each}}',
  },
];

async function timeRender(location: string, reader: ClusterReader) {
  const template = await loadTemplate({ location });
  const inputs = { reader, vars: {}, env: [], allowSecrets: false, syntax: "lines", timestamp: new Date() };
  const start = performance.now();
  const { result } = await template.renderFile(inputs);
  return { result: result.toString(), ms: performance.now() - start };
}

export async function run({ folder }: Bench): Promise<boolean> {
  const verdicts: boolean[] = [];
  for (const { plural, count, make, go, handlebars } of workloads) {
    const items = Array.from({ length: count }, (_, index) => make(index));
    const resource = { group: "", version: "v1", plural, kind: "", namespaced: plural === "pods" };
    const reader: ClusterReader = {
      clusters: ["main"],
      read: async () => ({ state: "read", resource, items }),
    };
    writeFileSync(join(folder, "t.tmpl"), go);
    writeFileSync(join(folder, "t.hbs"), handlebars);
    const ratios: number[] = [];
    for (let pair = 0; pair < pairs; pair++) {
      const ours = await timeRender(join(folder, "t.tmpl"), reader);
      const theirs = await timeRender(join(folder, "t.hbs"), reader);
      equal(ours.result, theirs.result);
      equal(ours.result.length > count * 10, true);
      console.log(`Go ${ours.ms.toFixed(0)} ms; Handlebars ${theirs.ms.toFixed(0)} ms`);
      ratios.push(ours.ms / theirs.ms);
    }
    verdicts.push(meets(`${count} ${plural}, median time, Handlebars = 1`, median(ratios), 2));
  }
  return verdicts.every(Boolean);
}
