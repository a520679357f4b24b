import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { nameServerLookUp, parseResolver } from "../../lib/doctor/delegation.ts";
import { startDnsServer } from "../support/dns-server.ts";
import { startRoute53 } from "../support/route53/index.ts";
import { diagnose } from "./diagnose.ts";

let r53: Awaited<ReturnType<typeof startRoute53>>;
let dns: Awaited<ReturnType<typeof startDnsServer>>;

beforeEach(async () => {
  [r53, dns] = await Promise.all([startRoute53(), startDnsServer({})]);
  vi.stubEnv("AWS_ENDPOINT_URL_ROUTE_53", r53.endpoint);
});
afterEach(async () => {
  vi.unstubAllEnvs();
  dns.stop();
  await r53.stop();
  expect(r53.calls.filter(({ action }) => !/^(Get|List)/.test(action))).toEqual([]);
});

const own = ["ns-1.example.net", "ns-2.example.net"];
const set = (Name: string, Type: "A" | "NS", ...values: string[]) => ({
  Name,
  Type,
  TTL: 60,
  ResourceRecords: values.map((Value) => ({ Value })),
});
const www = { name: "www.example.com", type: "A", values: ["192.0.2.1"] };
const check = (zones: object[], records: object[] = [], timeoutMs = 30_000) =>
  diagnose(
    { owner: "test", dns: { zones, records } },
    {},
    { lookUp: nameServerLookUp(dns.address), timeoutMs },
  );

test.each([
  [["NS-2.example.net", "ns-1.example.net"], /^ok: public DNS names its name servers$/],
  [["ns-1.example.net", "ns.example.org"], /^warning: .*only in part/],
  [
    ["ns.example.org"],
    /^failed: .*other name servers: ns.example.org => .*to ns-1.example.net, ns-2.example.net/,
  ],
  [[], /^failed: public DNS has no delegation/],
  [undefined, /^failed: public DNS has no delegation/],
  ["servfail" as const, /^warning: .*SERVFAIL/],
])("public DNS answers %j", async (answer, expected) => {
  r53.addZone("example.com");
  if (answer) dns.answers["example.com"] = answer;
  expect((await check([{ name: "example.com" }])).of("delegation")).toMatch(expected);
});

test("a silent resolver is a warning, and fixed records need no cluster", async () => {
  r53.addZone("example.com");
  dns.answers["example.com"] = "silence";
  const { ok, of } = await check([{ name: "example.com" }], [www], 1500);
  expect(of("delegation")).toMatch(/^warning: public DNS could not be asked \(ETIMEOUT\)/);
  expect(ok).toBe(true);
});

test("a child is compared with its configured parent", async () => {
  r53.addZone("good.example.com");
  const parent = r53.addZone("example.com");
  for (const name of ["wrong", "none", "new", "far.other"]) r53.addZone(`${name}.example.com`);
  r53.seed(
    parent,
    set("good.example.com", "NS", ...own),
    set("wrong.example.com", "NS", "ns.example.org"),
    set("other.example.com", "NS", "ns.example.org"),
  );
  dns.answers["good.example.com"] = own;
  const { of } = await check([
    ...["", "good.", "wrong.", "none.", "far.other."].map((label) => ({ name: `${label}example.com` })),
    ...["new", "unmade"].map((label) => ({ name: `${label}.example.com`, create: true })),
  ]);
  expect(of("delegation", "good.example.com")).toMatch(/^ok: the zone example.com .*\nok: public DNS/);
  expect(of("delegation", "wrong.example.com")).toMatch(/^failed: .*other name servers.*\nskipped/);
  expect(of("delegation", "none.example.com")).toMatch(/^failed: .*no delegation.*\nskipped/);
  expect(of("delegation", "new.example.com")).toMatch(/^warning: .*kubecast sync.*\nskipped/);
  expect(of("zone", "unmade.example.com")).toMatch(/^ok: it does not exist yet/);
  expect(of("delegation", "far.other.example.com")).toMatch(/^failed: public DNS/);
});

test("each zone is judged by itself, and no private name reaches a resolver", async () => {
  r53.seed(r53.addZone("example.com", { private: true }), set("www.example.com", "A", "192.0.2.9"));
  r53.addZone("twice.example");
  r53.addZone("twice.example");
  const { of } = await check(
    [
      { name: "example.com" },
      { name: "twice.example" },
      { name: "absent.example" },
      { name: "file.example", file: "zone.json" },
    ],
    [www],
  );
  expect(of("records", "example.com (private)")).toMatch(
    /^failed: www.example.com A .*not ours.*kubecast adopt/,
  );
  expect(of("zone", "twice.example")).toMatch(/^failed: several.*=> give the zone the `id`/);
  expect(of("zone", "absent.example")).toMatch(/^failed: .*create: true/);
  expect(of("records", "absent.example")).toBe("skipped: the zone cannot be read");
  expect(of("delegation")).not.toMatch(/^(?!skipped)/m);
  expect(dns.asked).toEqual([]);
});

test("a zone near its quota is a warning", async () => {
  const id = r53.addZone("example.com", { private: true });
  r53.seed(id, ...Array.from({ length: 8000 }, (_, n) => set(`n${n}.example.com`, "A", "192.0.2.9")));
  expect((await check([{ name: "example.com" }])).of("records")).toMatch(
    /warning: it needs 8002 of its 10000 .*=> ask AWS/,
  );
}, 60_000);

test("a Route 53 that hangs fails the zone at the deadline", async () => {
  r53.inject({ action: "ListHostedZonesByName", fault: "hang", times: 9 });
  expect((await check([{ name: "example.com" }], [], 500)).of("zone")).toMatch(/^failed: .*in time/);
});

test("--resolver takes an IP address with or without a port", () => {
  expect(["192.0.2.1", "192.0.2.1:5353", "::1", "[::1]:54"].map(parseResolver)).toEqual([
    "192.0.2.1:53",
    "192.0.2.1:5353",
    "[::1]:53",
    "[::1]:54",
  ]);
  for (const text of ["", "dns.example:53", "192.0.2.1:0", "192.0.2.1:65536", "192.0.2:53"])
    expect(() => parseResolver(text)).toThrow("expected an IP address");
});
