import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { GetObjectCommand, ListObjectsV2Command, S3Client } from "@aws-sdk/client-s3";
import { afterAll, beforeAll, expect, test } from "vitest";
import { stringify } from "yaml";
import {
  artifactOf,
  ciProgram,
  invoke,
  run,
  serverless,
  succeed,
  templateOf,
  templatePath,
  userProject,
} from "../deploy/serverless.ts";
import { awsEnv, createBucket, describeWithServers, sharedCluster, unique } from "../support/bed.ts";
import { kubecast } from "../support/cli.ts";
import { node } from "../support/objects.ts";
import { tempProject } from "../support/project.ts";
import { startRoute53 } from "../support/route53/index.ts";

const cfnPython = ciProgram("KUBECAST_TEST_CFN_PYTHON");
/** What EventBridge sends for a rule without `Input`. */
const envelope = { source: "aws.events", "detail-type": "Scheduled Event", detail: {} };
const keys = ["a.txt", "b.txt", "c.txt"];
const zones = [
  { name: "example.com", private: false },
  { name: "example.com", private: true },
  { name: "eu.example.com" },
  { name: "example.org" },
];
const schedules = {
  one: { outputs: ["a.txt"], zones: ["example.com"] },
  "two-b": { outputs: ["b.txt"] },
  eu: { zones: ["eu.example.com"] },
};
const functions = ["render", "render-one", "render-two-b", "dns", "dns-one", "dns-eu"];

describeWithServers("a deployment split over schedules", () => {
  const cluster = sharedCluster();
  const label = unique("split");
  const s3 = new S3Client({ endpoint: awsEnv().AWS_ENDPOINT_URL, forcePathStyle: true });
  const addNode = (n: number) =>
    cluster.apply(node(`${label}-${n}`, { external: [`192.0.2.${n}`], labels: { pool: label } }));

  async function packaged(more: object) {
    const [Bucket, route53] = await Promise.all([createBucket(), startRoute53({ rateLimits: true })]);
    const zoneIds = zones.map((zone) => route53.addZone(zone.name, { private: zone.private }));
    const config = {
      owner: "edge",
      store: `s3://${Bucket}`,
      clusters: { main: { server: cluster.server, ca: { file: cluster.caFile }, token: { file: "token" } } },
      pools: { edge: { selector: `pool=${label}` } },
      outputs: Object.fromEntries(keys.map((key) => [key, { template: "ips.hbs", pool: "edge" }])),
      dns: {
        zones,
        records: ["example.com", "eu.example.com", "example.org"].map((zone) => ({
          name: `app.${zone}`,
          pool: "edge",
        })),
      },
      ...more,
    };
    const folder = userProject({
      "kubecast.yaml": stringify(config),
      "ips.hbs": "{{#each pool.allIPs}}{{this}} {{/each}}",
      token: cluster.adminToken,
      "serverless.yml": `service: edge
provider: { name: aws }
plugins: [kubecast/serverless]
custom: { kubecast: { packageCredentials: true } }`,
    });
    await succeed(serverless(["package"], folder));
    const task = tempProject(artifactOf(folder));
    const { Resources } = templateOf(folder);
    const ofType = (type: string) =>
      Object.values<{ Type: string; Properties }>(Resources)
        .filter(({ Type }) => Type === `AWS::${type}`)
        .map(({ Properties }) => Properties);
    const ticks = ofType("Events::Rule")
      .flatMap(({ Targets }) => Targets)
      .map(({ Arn, Input }) => {
        const { FunctionName, Handler, Environment, Role } = Resources[Arn["Fn::GetAtt"][0]].Properties;
        const env = { ...awsEnv(), ...route53.env, ...Environment.Variables };
        const [, file = ""] = /(\w+)\.handler$/.exec(Handler) ?? [];
        return {
          name: FunctionName.replace("edge-dev-", ""),
          role: JSON.stringify(Resources[Role["Fn::GetAtt"][0]]),
          fire: (over = {}) =>
            invoke(process.execPath, task, file, Input ? JSON.parse(Input) : envelope, { ...env, ...over }),
        };
      });
    const read = async (Key) =>
      (await s3.send(new GetObjectCommand({ Bucket, Key }))).Body?.transformToString();
    return {
      folder,
      route53,
      ofType,
      ticks,
      round: (over = {}) => Promise.all(ticks.map(({ fire }) => fire(over))),
      linger: () => appendFileSync(join(task, "kubecast.yaml"), "\nlinger: true"),
      objects: async () => (await s3.send(new ListObjectsV2Command({ Bucket }))).Contents,
      published: async () => ({
        files: await Promise.all(keys.map(read)),
        sets: zoneIds.map((id) =>
          route53
            .sets(id)
            .filter(({ Name, Type }) => Type !== "NS" && Type !== "SOA" && !Name.startsWith("history-")),
        ),
      }),
      async status() {
        const { stdout } = await kubecast(["status", "--json"], { cwd: folder, env: awsEnv() });
        return JSON.parse(stdout).functions.map(
          (each) => `${each.function} ${each.failing ? "failing" : "ok"}`,
        );
      },
    };
  }

  let whole: Awaited<ReturnType<typeof packaged>>;
  let split: typeof whole;
  beforeAll(async () => {
    [whole, split] = await Promise.all([packaged({}), packaged({ schedules }), addNode(1)]);
  });
  afterAll(() => Promise.all([whole.route53.stop(), split.route53.stop()]));

  test("each function has a rule, leave to write its log, and its own alarms", () => {
    expect(split.ticks.map(({ name }) => name)).toEqual(functions);
    for (const { name, role } of split.ticks) expect(role).toContain(`/aws/lambda/edge-dev-${name}:*`);
    const silent = split.ofType("CloudWatch::Alarm").filter(({ AlarmName }) => AlarmName.endsWith("-silent"));
    expect(silent.map(({ Dimensions }) => Dimensions[1].Value)).toEqual(functions);
    expect(JSON.stringify(split.ofType("Lambda::Function"))).not.toContain("ReservedConcurrent");
  });

  test.skipIf(!cfnPython)("cfn-lint accepts the template", async () => {
    const lint = "import sys; from cfnlint.runner import main; sys.exit(main())";
    await succeed(
      run(cfnPython as string, ["-c", lint, "--template", templatePath(split.folder)], split.folder),
    );
  });

  test("functions that have never reported do not hide behind one that has", async () => {
    await split.ticks[0]?.fire();
    expect(await split.status()).toEqual([
      "render ok",
      ...functions.slice(1).map((name) => `${name} failing`),
    ]);
  });

  test("side by side they publish what the unsplit functions do, each thing once", async () => {
    await whole.round();
    const outcomes = await split.round();
    expect(await split.published()).toEqual(await whole.published());
    expect(
      outcomes.map(({ result }) => [...result.outputs, ...result.zones].map(({ key, name }) => key ?? name)),
    ).toEqual([
      ["c.txt"],
      ["a.txt"],
      ["b.txt"],
      ["example.org"],
      ["example.com", "example.com"],
      ["eu.example.com"],
    ]);
    const counted = outcomes.map(({ output }) => /"function":"([\w-]+)".*"Passes":1/.exec(output)?.[1]);
    expect(counted).toEqual(functions);
    expect(await split.status()).toEqual(functions.map((name) => `${name} ok`));
  });

  test("the next round writes nothing at all", async () => {
    const before = await split.objects();
    split.route53.calls.length = 0;
    const outcomes = await split.round();
    expect(outcomes.map(({ result }) => result.totals.unchanged)).toEqual([1, 1, 1, 1, 3, 1]);
    expect(split.route53.calls.filter(({ action }) => !action.startsWith("List"))).toEqual([]);
    expect(await split.objects()).toEqual(before);
  });

  test("lingering, they follow a change alike", async () => {
    await addNode(2);
    await whole.round();
    split.linger();
    const outcomes = await split.round({ KUBECAST_PERIOD: "20s" });
    expect(outcomes.map(({ result }) => result.totals.update)).toEqual([1, 1, 1, 1, 3, 1]);
    const published = await split.published();
    expect(published).toEqual(await whole.published());
    expect(published.files).toEqual(keys.map(() => "192.0.2.1 192.0.2.2 "));
  });

  test("a function's name that Lambda would refuse stops the packaging", async () => {
    const { output } = await serverless(["package", "--stage", "s".repeat(48)], split.folder);
    expect(output).toMatch(/render-two-b is past Lambda's 64\s+characters/);
  });
});
