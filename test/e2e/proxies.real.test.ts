import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer, get } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { eventually, inBackground, kubecastInBackground } from "../support/background.ts";
import { awsEnv, createBucket, describeWithServers, sharedCluster, unique } from "../support/bed.ts";
import { kubecast } from "../support/cli.ts";
import { node } from "../support/objects.ts";
import { needProgram } from "../support/programs.ts";
import { tempProject } from "../support/project.ts";
import { freePorts } from "../support/servers.ts";

const haproxy = {
  name: "haproxy",
  template: `
defaults
    mode http
    timeout connect 5s
    timeout client 30s
    timeout server 30s
listen web
    bind 127.0.0.1:{{vars.front}}
    balance roundrobin
{{#each pool.nodes}}
    server {{name}} {{ip}}:{{@root.vars.back}}
{{/each}}
`,
  start: "-W -db -f live.conf",
  check: "-c -f {}",
  reloadSignal: "USR2",
};

const nginx = {
  name: "nginx",
  template: `
daemon off;
pid nginx.pid;
events {}
http {
    access_log off;
    ${["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((use) => `${use}_temp_path tmp;`).join(" ")}
    upstream web {
{{#each pool.nodes}}
        server {{ip}}:{{@root.vars.back}};
{{/each}}
    }
    server { listen 127.0.0.1:{{vars.front}}; location / { proxy_pass http://web; } }
}
`,
  start: "-e stderr -p . -c live.conf",
  check: "-t -e stderr -p . -c {}",
  reloadSignal: "HUP",
};

/** Answers with its own address. */
async function startBackend(ip: string, port: number) {
  const server = createServer((request, response) => response.end(request.socket.localAddress));
  await once(server.listen(port, ip), "listening");
  onTestFinished(() => server.close().closeAllConnections());
}

/** The backends that a few requests reach, each on a new connection. */
async function backendsBehind(port: number) {
  const answers = new Set<string>();
  for (let count = 0; count < 4; count++) {
    const [response] = await once(get({ host: "127.0.0.1", port, agent: false }), "response");
    answers.add(await text(response));
  }
  return [...answers].sort();
}

describeWithServers("from a node to a request through the proxy", () => {
  test.for([haproxy, nginx])("$name", async (proxy, { skip }) => {
    skip(process.platform !== "linux", "only Linux answers on all of 127.0.0.0/8");
    const program = needProgram(proxy.name, skip);
    const [front = 0, back = 0] = await freePorts(2);
    const cluster = sharedCluster();
    const pool = unique("pool");
    const store = `s3://${await createBucket()}/prod`;
    const cwd = tempProject({
      "proxy.hbs": proxy.template,
      "kubecast.yaml": JSON.stringify({
        store,
        vars: { front, back },
        clusters: { test: { kubeconfig: cluster.kubeconfig } },
        pools: { edge: { selector: `pool=${pool}` } },
        outputs: { "proxy.conf": { template: "proxy.hbs", pool: "edge" } },
      }),
    });
    const options = { cwd, env: awsEnv() };
    const live = () => readFileSync(join(cwd, "live.conf"), "utf8");
    const sync = async () => expect(await kubecast(["sync"], options)).toMatchObject({ status: 0 });
    const nodeAt = (ip: string) => node(`${pool}-${ip}`, { external: [ip], labels: { pool } });
    const pull = ["pull", `${store}/proxy.conf`, "live.conf", "--check", `'${program}' ${proxy.check}`];
    for (const ip of ["127.0.0.11", "127.0.0.12"]) await startBackend(ip, back);

    await cluster.apply(nodeAt("127.0.0.11"));
    await sync();
    expect(await kubecast([...pull, "--once"], options)).toMatchObject({ status: 0 });
    const { child } = inBackground(program, proxy.start.split(" "), { cwd });
    await eventually(() => backendsBehind(front)).toEqual(["127.0.0.11"]);

    const reload = `kill -${proxy.reloadSignal} ${child.pid}`;
    const service = kubecastInBackground([...pull, "--reload", reload, "--interval", "200ms"], options);
    await cluster.apply(nodeAt("127.0.0.12"));
    await sync();
    await eventually(() => backendsBehind(front)).toEqual(["127.0.0.11", "127.0.0.12"]);

    const good = live();
    writeFileSync(join(cwd, "proxy.hbs"), `${proxy.template}no_such_directive on;\n`);
    await cluster.remove(nodeAt("127.0.0.11"));
    await sync();
    await eventually(service.log).toMatch(/^check: .*no_such_directive.*^error: .*live\.conf/ms);
    expect(live()).toBe(good);
    expect(await backendsBehind(front)).toEqual(["127.0.0.11", "127.0.0.12"]);

    writeFileSync(join(cwd, "proxy.hbs"), proxy.template);
    await sync();
    await eventually(() => backendsBehind(front)).toEqual(["127.0.0.12"]);
    expect(await service.stop()).toBe(0);
    expect(service.log().match(/^updated .* and reloaded$/gm)).toHaveLength(2);
  });
});

test.for(["", " # {}"])(
  "nginx -t%s judges a file that nginx.conf includes by an absolute path",
  async (more, { skip }) => {
    const program = needProgram("nginx", skip);
    const cwd = tempProject({ "conf.d/a.conf": "# old\n", source: "no_such_directive on;\n" });
    writeFileSync(join(cwd, "nginx.conf"), `pid nginx.pid;\nevents {}\ninclude ${cwd}/conf.d/*.conf;\n`);
    const check = `'${program}' -t -e stderr -p . -c nginx.conf${more}`;
    const pull = () =>
      kubecast(
        ["pull", "source", "conf.d/a.conf", "--once", "--check", check, "--reload", "echo >> reloads"],
        { cwd },
      );
    const read = (name) => readFileSync(join(cwd, name), "utf8");
    expect(await pull()).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("the change is undone"),
    });
    expect(read("conf.d/a.conf")).toBe("# old\n");
    writeFileSync(join(cwd, "source"), "# new\n");
    expect(await pull()).toMatchObject({ status: 0 });
    expect([read("conf.d/a.conf"), read("reloads")]).toEqual(["# new\n", "\n"]);
  },
);
