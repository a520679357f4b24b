import { expect, test } from "vitest";
import { healthCheck } from "../../../lib/config/schema/health.ts";
import { checkerOf } from "../../../lib/dns/health/checked.ts";

const checkerFor = (target: string) =>
  checkerOf({ name: "a.example.com", target, check: healthCheck.parse({}) });

test.each([
  "10.0.0.1",
  "100.64.0.1",
  "198.18.0.1",
  "240.0.0.1",
  "192.0.0.8",
  "fd00::1",
  "internal-a.example.com",
])("Route 53 cannot check %s, so the function does", (target) => expect(checkerFor(target)).toBe("function"));

test.each(["198.20.0.1", "2600:1f18::1", "192.0.2.1", "2001:db8::1", "lb.example.com"])(
  "Route 53 checks %s",
  (target) => expect(checkerFor(target)).toBe("route53"),
);
