import { nodeAddresses } from "../../../cluster/pool/nodes.ts";
import type { Endpoint } from "../../model/endpoint.ts";
import { annotatedNames, type Side, sides, templateNames } from "../annotated-names.ts";
import { isForOtherController, kopsOptions, listAnnotation } from "../annotations.ts";
import { annotatedOptions } from "../set-options.ts";
import type { SourceContext, SourceKind } from "../source.ts";
import { isFinished, nodeOf, nodesByName, outwardAddresses, type Pod, present } from "../workloads.ts";

export const source: SourceKind = {
  resources: ["pods"],
  lookups: () => [{ index: nodesByName }],
  endpointsOf,
  optionsOf: annotatedOptions,
};

function endpointsOf(pod: Pod, context: SourceContext): Endpoint[] {
  if (isFinished(pod)) return context.skip("filtered", "it has finished");
  if (isForOtherController(pod, context)) return [];
  const names = annotatedNames(pod, context);
  const annotated = listAnnotation(pod, "target", context);
  const ofNode = (side: Side): string[] =>
    nodeOf(pod, context).flatMap((node) =>
      side === "external" ? outwardAddresses(node) : nodeAddresses(node, "internal"),
    );
  const kopsSides = pod.spec?.hostNetwork ? sides : [];
  return [
    ...names.external.map((name) => ({
      name,
      targets: annotated.length > 0 ? annotated : ofNode("external"),
    })),
    ...[...names.internal, ...templateNames(names, context)].map((name) => ({
      name,
      targets: annotated.length > 0 ? annotated : present(pod.status?.podIP),
    })),
    ...kopsSides.flatMap((side) =>
      names.kops[side].map((name) => ({ ...kopsOptions(pod), name, targets: ofNode(side) })),
    ),
  ];
}
