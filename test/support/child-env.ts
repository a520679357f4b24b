/** The test's own environment, which isolate.ts has made safe, with `more`. */
export function childEnv(more: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
  // Node 20 parses these certificates at every start, which can triple its time. Loopback needs none.
  return { ...process.env, NODE_EXTRA_CA_CERTS: undefined, ...more };
}
