import { Document, isMap, isSeq } from "yaml";
import { groupBy } from "../util/collections.ts";
import { printable } from "../util/printable.ts";
import type { Access, Account, Need } from "./needs.ts";
import { nameOf } from "./reads.ts";

/** A service account, or on EKS the group of that name, which an access entry gives to IAM roles. */
export interface Subject extends Account {
  kind: "ServiceAccount" | "Group";
}

const rbac = "rbac.authorization.k8s.io";
const reasonsShown = 5;

/** One cluster's needs as YAML for `kubectl apply`, with the notes and each rule's reasons as comments. */
export function manifestsOf({ needs, notes }: Access, subject: Subject): string {
  const documents = [
    ...accountOf(subject),
    ...[...groupBy(needs, ({ namespace }) => namespace)].flatMap(([namespace, own]) =>
      roleOf(own, namespace, subject),
    ),
  ];
  const comments = notes.map((note) => `# ${printable(note)}\n`).join("");
  const texts = documents.map((document) =>
    document.toString({ lineWidth: 0, flowCollectionPadding: false }),
  );
  return comments + texts.join("---\n");
}

/** kubectl reads YAML 1.1, in which a namespace named `no` or `on` needs quotes. */
function documentOf(apiVersion: string, kind: string, metadata: object, rest: object = {}): Document {
  return new Document(
    { apiVersion, kind, metadata, ...rest },
    { compat: "yaml-1.1", aliasDuplicateObjects: false },
  );
}

function metadataOf({ name }: Account, namespace: string | undefined): object {
  const labels = { "app.kubernetes.io/name": "kubecast", "app.kubernetes.io/instance": name };
  return { name, namespace, labels };
}

function accountOf(subject: Subject): Document[] {
  if (subject.kind === "Group") return [];
  const { namespace } = subject;
  const account = documentOf("v1", "ServiceAccount", metadataOf(subject, namespace));
  // The cluster's own namespaces are not ours to declare, or to delete with these manifests.
  if (/^(default|kube-(system|public|node-lease))$/.test(namespace)) return [account];
  return [documentOf("v1", "Namespace", { name: namespace }), account];
}

function roleOf(needs: Need[], namespace: string | undefined, subject: Subject): Document[] {
  const kind = namespace === undefined ? "ClusterRole" : "Role";
  const metadata = metadataOf(subject, namespace);
  const role = documentOf(`${rbac}/v1`, kind, metadata, { rules: [] });
  const rules = groupBy(needs, (need) => `${nameOf(need)} ${need.resourceName}`);
  for (const same of rules.values()) role.addIn(["rules"], ruleOf(same, role));
  const { name } = subject;
  const member = subject.kind === "Group" ? { apiGroup: rbac } : { namespace: subject.namespace };
  const binding = {
    roleRef: { apiGroup: rbac, kind, name },
    subjects: [{ kind: subject.kind, name, ...member }],
  };
  return [role, documentOf(`${rbac}/v1`, `${kind}Binding`, metadata, binding)];
}

function ruleOf(needs: Need[], role: Document): unknown {
  const { group, resource, resourceName, because } = needs[0] as Need;
  const rule = role.createNode({
    apiGroups: [group],
    resources: [resource],
    resourceNames: resourceName && [resourceName],
    verbs: needs.map(({ verb }) => verb),
  });
  if (isMap(rule)) for (const { value } of rule.items) if (isSeq(value)) value.flow = true;
  const more = because.length > reasonsShown ? ` and ${because.length - reasonsShown} more` : "";
  rule.commentBefore = ` ${printable(because.slice(0, reasonsShown).join(", "))}${more}`;
  return rule;
}
