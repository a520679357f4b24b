// What the release goes through for each recording. Each ends with its project as fixtures/ has it.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { invokeSplit, type Stage } from "./stage.ts";

interface History {
  project: string;
  inS3?: boolean;
  keepsJournal?: boolean;
  play(stage: Stage): Promise<unknown>;
}

/** A sync under earlier inputs, which are then put back. A minute passes. */
async function syncEarlier(stage: Stage, edits: Record<string, (data) => unknown> = {}): Promise<void> {
  const texts = Object.keys(edits).map((file) => [file, stage.read(file)]);
  for (const [file, change] of Object.entries(edits)) stage.edit(file, change);
  const { status, stderr } = await stage.cli("sync");
  if (status === 2) throw new Error(stderr);
  for (const [file, text] of texts) writeFileSync(join(stage.folder, file), text);
  stage.minute++;
}

const txt = (name: string) => ({ name, type: "TXT", values: ["hello"] });
const onPort80 = (config) => Object.assign(config.vars, { port: 80 });
/** An object's `earlier` holds what it had before its fault. */
const mended = ({ items }) => items.map((item) => Object.assign(item, item.earlier));

async function changedOutputs(stage: Stage): Promise<void> {
  await syncEarlier(stage, { "kubecast.yaml": onPort80 });
  await stage.json("sync");
}

function pause(stage: Stage) {
  mkdirSync(join(stage.folder, "out"));
  return stage.cli("pause", "--reason", "bad records");
}

export const histories: Record<string, History> = {
  examples: { project: "examples", play: (stage) => stage.json("sync") },

  "outputs-in-folder": { project: "outputs", play: changedOutputs },
  "outputs-in-s3": {
    project: "outputs",
    inS3: true,
    async play(stage) {
      await changedOutputs(stage);
      const { versions } = await stage.json("versions", "backends.cfg");
      stage.minute++;
      await stage.cli("pin", "backends.cfg", versions.at(-1).version);
    },
  },

  paused: { project: "outputs", play: pause },
  resumed: { project: "outputs", play: (stage) => pause(stage).then(() => stage.cli("resume")) },

  markers: {
    project: "markers",
    async play(stage) {
      stage.route53.addZone("example.com");
      const dropped = ["old.example.com", ...[1, 2, 3, 4, 5].map((n) => `old${n}.example.org`)];
      await syncEarlier(stage, { "kubecast.yaml": ({ dns }) => dns.records.push(...dropped.map(txt)) });
      await stage.json("sync");
    },
  },

  journal: {
    project: "journal",
    keepsJournal: true,
    async play(stage) {
      const legacy = {
        Name: "old.example.com",
        Type: "A",
        TTL: 60,
        ResourceRecords: [{ Value: "192.0.2.9" }],
      };
      stage.route53.seed(stage.route53.addZone("example.com"), legacy);
      await stage.json("adopt", "--unowned", "--apply");
      stage.minute++;
      await syncEarlier(stage, {
        "kubecast.yaml": ({ dns }) => {
          dns.records[1].weight = 10;
          dns.records.push(txt("gone.example.com"));
        },
      });
      await syncEarlier(stage);
      await stage.json("release", "old.example.com", "--apply");
    },
  },

  state: {
    project: "state",
    async play(stage) {
      stage.route53.addZone("example.com");
      stage.route53.addZone("example.com", { private: true });
      await syncEarlier(stage, { "paris.yaml": mended });
      await stage.json("sync");
    },
  },

  outage: {
    project: "outage",
    async play(stage) {
      stage.route53.addZone("example.com");
      await syncEarlier(stage, { "lyon.yaml": ({ items }) => items.pop() });
      stage.refused.add("/dublin").add("/lyon/api/v1/nodes");
      await stage.json("sync");
      stage.minute++;
      await stage.invoke("render", {}, { KUBECAST_SCHEDULE: "big", KUBECAST_FUNCTIONS: "render-big" });
      // It names the store's folder.
      rmSync(join(stage.folder, "out/_kubecast/status"), { recursive: true });
    },
  },

  probes: {
    project: "probes",
    async play(stage) {
      stage.route53.addZone("example.com");
      stage.refused.add("/healthz");
      const withoutSecondNode = { "paris.yaml": ({ items }) => items.pop() };
      await syncEarlier(stage, withoutSecondNode);
      await syncEarlier(stage, withoutSecondNode);
      await stage.json("sync");
    },
  },

  status: {
    project: "status",
    inS3: true,
    async play(stage) {
      stage.route53.addZone("example.com");
      stage.refused.add("/webhook").add("/lyon");
      await invokeSplit(stage);
      await stage.invoke("rotate");
    },
  },

  installs: {
    project: "installs",
    async play(stage) {
      await syncEarlier(stage, {
        "kubecast.yaml": (config) => onPort80(config) && delete config.outputs["new.cfg"],
      });
      await syncEarlier(stage, {
        "kubecast.yaml": (config) => {
          config.outputs = { "owed.cfg": { ...config.outputs["owed.cfg"], reload: "false" } };
        },
      });
      await syncEarlier(stage, {
        "kubecast.yaml": ({ outputs }) => {
          delete outputs["owed.cfg"];
          for (const key in outputs) outputs[key].reload = "kill -9 $PPID";
        },
      });
    },
  },
};
