import type { SourceConfig } from "../../config/schema/source.ts";
import { dnsEndpointSource } from "./dns-endpoint.ts";
import { gatewaySource } from "./gateway.ts";
import { ingressSource } from "./ingress.ts";
import { podSource } from "./pod.ts";
import { serviceSource } from "./service.ts";
import type { SourceKind } from "./source.ts";

export const sourceKinds: Record<SourceConfig["kind"], SourceKind> = {
  service: serviceSource,
  ingress: ingressSource,
  gateway: gatewaySource,
  pod: podSource,
  dnsendpoint: dnsEndpointSource,
};
