import pLimit from "p-limit";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { openClusters } from "../../lib/cluster/clusters.ts";
import type { ClusterReader, Query } from "../../lib/cluster/types.ts";
import { withWiderLists } from "../../lib/cluster/wider-lists.ts";
import { loadTemplate } from "../../lib/template/load.ts";
import { eventually, gateway, watching } from "../cluster/watching.ts";
import { describeWithServers, sharedCluster, unique } from "../support/bed.ts";
import { pod, service } from "../support/objects.ts";
import type { PolicyRule } from "../support/test-cluster.ts";
import { failure, inputs, render, save } from "./render.ts";

describeWithServers("many queries of one kind", () => {
  const cluster = sharedCluster();
  const namespace = unique("many");
  // More than there are rounds.
  const names = Array.from({ length: 24 }, (_, index) => `s${index + 10}`);
  const ipOf = (name: string) => `10.1.0.${name.slice(1)}`;
  const vars = { namespace, names };
  const expected = names.map((name) => `${ipOf(name)} `).join("");
  const everything = { apiGroups: ["*"], resources: ["*"] };

  beforeAll(async () => {
    await pLimit(8).map(names, (name, index) =>
      cluster.apply(
        service(name, { namespace, spec: { selector: { app: name }, clusterIP: "None" } }),
        pod(name, {
          namespace,
          ip: ipOf(name),
          nodeName: `node-${index % 5}`,
          labels: { app: name, rank: `${index}`, ...(index % 3 && { tier: index % 3 === 1 ? "web" : "" }) },
        }),
        {
          apiVersion: "discovery.k8s.io/v1",
          kind: "EndpointSlice",
          metadata: { name, namespace, labels: { "kubernetes.io/service-name": name } },
          addressType: "IPv4",
          ports: [{ name: "http", port: 8080 }],
          endpoints: [{ addresses: [ipOf(name)] }],
        },
      ),
    );
  }, 120_000);

  async function readingAs(token: string) {
    const through = await gateway(cluster, token);
    const clusters = openClusters({ c: through.config });
    onTestFinished(clusters.close);
    return { ...through, reader: () => clusters.reader(AbortSignal.timeout(60_000)) };
  }
  const underRole = async (rule: PolicyRule) =>
    readingAs(await cluster.serviceAccountToken({ namespace, rules: [rule] }));

  /** Compares each answer with the server's own, and resolves to the requests that the wider lists took. */
  async function sameAsSeparate(token: string, parts: Partial<Query>[]): Promise<string[]> {
    const { reader, urls } = await readingAs(token);
    const queries = withWiderLists(
      parts.map((part) => ({ cluster: "c", resource: "pods", namespace, ...part })),
    );
    const together = await Promise.all(queries.map(reader().read));
    const requests = urls.splice(0);
    const separately = reader();
    expect(together).toEqual(
      await Promise.all(queries.map(({ within: _, ...query }) => separately.read(query))),
    );
    expect(together.some((answer) => answer.state === "read" && answer.items.length > 0)).toBe(true);
    return requests;
  }

  const eachService = (body: string) => `{{#each (services namespace=vars.namespace)}}${body} {{/each}}`;
  const bySelector = eachService(
    "{{#each (pods spec.selector namespace=metadata.namespace)}}{{status.podIP}}{{/each}}",
  );
  const byName =
    '{{#each vars.names}}{{#with (get "pod" this namespace=@root.vars.namespace)}}{{status.podIP}} {{/with}}{{/each}}';

  test.each([
    ["selectors", bySelector, 2],
    ["backends with a minimum", eachService("{{#each (backends this min=1)}}{{ip}}{{/each}}"), 2],
    ["names", byName, 1],
  ])("%s take one list under a Role", async (_, text, calls) => {
    const { reader, urls } = await underRole({ ...everything, verbs: ["list"] });
    expect(await render(text, { reader: reader(), vars })).toBe(expected);
    expect(urls).toHaveLength(calls);
  });

  test("a Go template that indexes each answer takes one list", async () => {
    const { reader, urls } = await underRole({ ...everything, verbs: ["list"] });
    const text =
      '{{range services "" .Vars.namespace}}{{(index (pods (print "app=" .Name) .Namespace) 0).Status.PodIP}} {{end}}';
    const template = await loadTemplate({ location: save("many.tmpl", text), engine: "go" });
    expect((await template.renderFile(inputs({ reader: reader(), vars }))).result.toString()).toBe(expected);
    expect(urls).toHaveLength(2);
  });

  test.each(["list", "get"])("a Role to %s certain names falls back to separate calls", async (verb) => {
    const { reader } = await underRole({ ...everything, verbs: [verb], resourceNames: [...names, "absent"] });
    const withName = (name: string) =>
      render(byName, { reader: reader(), vars: { namespace, names: [...names, name] } });
    expect(await withName("absent")).toBe(expected);
    expect(await failure(withName("other"))).toMatch(/^Held: .*403.*grant the verb "list" on pods/);
  });

  test("every form of selector gives the server's own answer", async () => {
    const labels = [
      ...["", "tier", "!tier", "tier=", "tier==web", "tier!=web", "tier in (web,)", "tier notin (web)"],
      ...[
        "app in (s30, s11,s11),tier",
        "rank>20",
        "rank<3, app",
        "app=s11,app=s12",
        "nobody=x",
        "constructor",
      ],
    ];
    const fields = [
      ...["", "metadata.name=s11", "metadata.name!=s11", "metadata.name=a\\,b", "metadata.namespace=other"],
      ...["spec.nodeName==node-1,status.phase=Running", "status.podIP=10.1.0.12", "spec.hostNetwork=false"],
    ];
    const queries = labels.flatMap((labelSelector) =>
      fields.map((fieldSelector) => ({ labelSelector, fieldSelector })),
    );
    const invalid = [{ labelSelector: "a b" }, { fieldSelector: "spec.absent=1" }];
    expect(await sameAsSeparate(cluster.adminToken, [...queries, ...invalid])).toHaveLength(3);
  });

  test("the wider list keeps the terms that all queries share", async () => {
    const queries = names.map((name) => ({
      labelSelector: `app=${name},tier=web`,
      fieldSelector: "status.phase=Running",
    }));
    expect((await sameAsSeparate(cluster.adminToken, queries)).map(decodeURIComponent)).toEqual([
      `/api/v1/namespaces/${namespace}/pods?limit=500&labelSelector=app,tier,tier=web&fieldSelector=status.phase=Running`,
    ]);
  });

  const spread = [namespace, ...Array.from({ length: 4 }, () => unique("many"))].flatMap((namespace) =>
    names.map((name) => ({ namespace, labelSelector: `app=${name}` })),
  );

  test("queries in many namespaces take one list of the cluster", async () => {
    expect(await sameAsSeparate(cluster.adminToken, spread)).toEqual([
      "/api/v1/pods?limit=500&labelSelector=app",
    ]);
  });

  test("without a ClusterRole each namespace is listed, and a forbidden one stays unread", async () => {
    const token = await cluster.serviceAccountToken({
      namespace,
      rules: [{ ...everything, verbs: ["list"] }],
    });
    const requests = await sameAsSeparate(token, spread);
    expect(requests.filter((url) => url.includes(namespace))).toHaveLength(1);
  });

  test("a wider list that outweighs its queries is given up", async () => {
    const heavy = (name: string) => ({
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name, namespace },
      data: { text: "x".repeat(2000) },
    });
    await cluster.apply(heavy("a"), heavy("b"));
    const { reader, urls } = await readingAs(cluster.adminToken);
    const all = { cluster: "c", resource: "configmaps", namespace };
    const answer = await reader().read({
      ...all,
      fieldSelector: "metadata.name=a",
      within: [{ ...all, maxBytes: 3000 }],
    });
    expect(answer).toMatchObject({ state: "read", items: [heavy("a")] });
    expect(urls).toHaveLength(2);
  });

  test("Secrets are fetched one by one", async () => {
    await cluster.apply({ apiVersion: "v1", kind: "Secret", metadata: { name: "s10", namespace } });
    const queries = names.map((name) => ({ resource: "Secret", fieldSelector: `metadata.name=${name}` }));
    expect(await sameAsSeparate(cluster.adminToken, queries)).toHaveLength(names.length);
  });

  async function watchingUnder(rule: PolicyRule) {
    const through = await gateway(cluster, await cluster.serviceAccountToken({ namespace, rules: [rule] }));
    const watch = watching(through.config);
    async function pass(text: string, passVars: Record<string, unknown> = vars) {
      const reader: ClusterReader = watch.reader(AbortSignal.timeout(60_000));
      return render(text, { reader, vars: passVars }).finally(watch.dropUnused);
    }
    return { through, watch, pass };
  }

  test("one watch follows them all, also when a Service is added", async () => {
    const { through, watch, pass } = await watchingUnder({ ...everything, verbs: ["list", "watch"] });
    expect(await pass(bySelector)).toBe(expected);
    const added = [
      pod("s99", { namespace, labels: { app: "s99" }, ip: "10.1.0.99" }),
      service("s99", { namespace, spec: { selector: { app: "s99" }, clusterIP: "None" } }),
    ];
    onTestFinished(async () => void (await Promise.all(added.map((object) => cluster.remove(object)))));
    await cluster.apply(...added);
    await eventually(async () => expect(await pass(bySelector)).toBe(`${expected}10.1.0.99 `));
    expect(through.lists()).toBe(2);
    expect(watch.notices).toEqual([]);
  });

  test("a refused wider list is no fault that keeps unused watches", async () => {
    const { through, pass } = await watchingUnder({
      ...everything,
      verbs: ["list", "watch"],
      resourceNames: names,
    });
    const listsOfLast = () =>
      through.urls.filter((url) => url.includes("s33") && !url.includes("watch=true")).length;
    expect(await pass(byName)).toBe(expected);
    for (let count = 0; count < 5; count++) await pass(byName, { namespace, names: names.slice(0, -1) });
    expect(await pass(byName)).toBe(expected);
    expect(listsOfLast()).toBe(2);
  });
});
