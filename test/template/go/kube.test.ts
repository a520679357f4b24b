import { expect, test } from "vitest";
import { failure, fakeReader, pool } from "../render.ts";
import { renderGo } from "./recorded.ts";

const object = (kind, rest, apiVersion = "v1") => ({
  apiVersion,
  kind,
  ...rest,
  metadata: { name: "a", namespace: "default", labels: { app: "web" }, ...rest.metadata },
});
const limits = { cpu: "1500m", memory: "1536Mi", storage: "12e6", pods: "-1n" };
const objects = {
  pods: [
    object("Pod", {
      metadata: { creationTimestamp: "2030-01-02T03:04:05Z" },
      spec: { containers: [{ name: "c", resources: { limits } }], enableServiceLinks: false },
    }),
  ],
  services: [object("Service", { spec: { ports: [{ port: 80, targetPort: "http" }] } })],
  secrets: [object("Secret", { data: { b: btoa("hi"), a: "" } })],
  ingresses: [
    object(
      "Ingress",
      { spec: { tls: [{ secretName: "s" }], rules: [{ host: "h" }] } },
      "networking.k8s.io/v1",
    ),
  ],
};
const render = async (text, changes = {}) =>
  (await renderGo(text, { reader: fakeReader(["paris"], objects), vars: {}, ...changes })).result;
const inPod = (text) => `{{range pods}}${text}{{end}}`;
const inLimits = (text) => inPod(`{{with (index .Spec.Containers 0).Resources.Limits}}${text}{{end}}`);
const inIngress = (text) => `{{range resources "ingresses"}}${text}{{end}}`;

test.each([
  [inPod("[{{.Kind}}] {{.GetNamespace}} {{.GetObjectMeta.GetLabels}}"), "[] default map[app:web]"],
  [inPod("{{.Spec.EnableServiceLinks}} {{.Spec.Affinity}} {{toJson .Finalizers}}"), "false <nil> null"],
  [
    inPod("{{.CreationTimestamp.UTC}} {{.CreationTimestamp.Time.Unix}}"),
    "2030-01-02 03:04:05 +0000 UTC 1893553445",
  ],
  [inPod("{{.DeletionTimestamp.IsZero}} {{.CreationTimestamp.Before .DeletionTimestamp}}"), "true false"],
  [inPod("{{if .Spec.Overhead}}x{{end}}{{.Spec.Overhead}} {{.Spec.Overhead.Cpu}}"), "map[] 0"],
  [
    inPod("{{toJson .ObjectMeta}} {{toJson .Status}}"),
    '{"name":"a","namespace":"default","creationTimestamp":"2030-01-02T03:04:05Z","labels":{"app":"web"}} {}',
  ],
  [
    inLimits("{{.Cpu.Value}} {{.Memory.Value}} {{.Storage.Value}} {{.Pods.MilliValue}}"),
    "2 1610612736 12000000 -1",
  ],
  [inLimits("{{.Cpu.AsApproximateFloat64}} {{.Cpu.Cmp .Memory}} {{.Cpu.CmpInt64 1}}"), "1.5 -1 1"],
  [
    inLimits('{{len .}} {{index . "cpu"}} {{range $k, $v := .}}{{$k}} {{end}}'),
    "4 1500m cpu memory pods storage ",
  ],
  [inLimits("{{toJson .}}"), '{"cpu":"1500m","memory":"1536Mi","pods":"-1n","storage":"12e6"}'],
  [
    "{{range services}}{{.Spec.Ports}} {{(index .Spec.Ports 0).TargetPort}}{{end}}",
    "[{  <nil> 80 {1 0 http} 0}] http",
  ],
  ['{{range resources "pods" "app=web" ""}}{{.Kind}} {{.Spec.HostNetwork}}{{end}}', "Pod false"],
  [
    inIngress("{{.metadata.name}} {{.Name}} {{.Labels.app}} {{.Kind}} {{len .Annotations}}"),
    "a a web Ingress 0",
  ],
  [inIngress("{{range .Spec.TLS}}{{.SecretName}}{{end}} {{toJson .spec.rules}}"), 's [{"host":"h"}]'],
  [inIngress('{{hasKey .metadata.labels "App"}} {{.metadata.labels.constructor}}'), "false <no value>"],
])("%s", async (template, output) => {
  expect(await render(template)).toBe(output);
});

test.each([
  [inPod("{{.constructor}}"), "constructor"],
  [inPod("{{.GetSpec}}"), "GetSpec"],
  [inPod("{{.DeletionTimestamp.Unix}}"), "nil pointer"],
  ['{{pods "" "a/b"}}', "is not a namespace"],
  ['{{resources "a" "" "" ""}}', "too many arguments"],
  ["{{secrets}}", "allowSecrets"],
])("%s fails", async (template, message) => {
  expect(await failure(render(template))).toMatch(new RegExp(`^Error.*${message}`));
});

test("a Secret's data is bytes, and base64 again in JSON", async () => {
  const template = "{{range secrets}}{{.Data.b}} {{toJson .Data}}{{end}}";
  expect(await render(template, { allowSecrets: true })).toBe('[104 105] {"a":"","b":"aGk="}');
});

test("a template cannot change the shared objects", async () => {
  const before = structuredClone(objects);
  expect(await render(inIngress('{{$_ := set .metadata "name" "b"}}{{.metadata.name}}'))).toBe("b");
  expect(objects).toEqual(before);
});

test("the dot holds the pool and the vars", async () => {
  const template =
    "{{range .Nodes}}{{.Name}}={{.ExternalIP}} {{end}}{{.StaticIPs}} {{.Timestamp.Year}} {{.Vars.n}}";
  expect(await render(template, { pool, vars: { n: 12000000 } })).toBe(
    "a=192.0.2.1 b=192.0.2.2 c=2001:db8::3 [] 2030 12000000",
  );
  expect(await render("{{.}}")).toBe("<no value>");
});
