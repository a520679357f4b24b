// Loaded before kubecast, so that it meets the time and the addresses that the release met.
import { Socket } from "node:net";

const { KUBECAST_TEST_NOW, KUBECAST_TEST_PORT } = process.env;

const now = Date.parse(KUBECAST_TEST_NOW);
globalThis.Date = new Proxy(Date, {
  construct: (target, args, kind) => Reflect.construct(target, args.length > 0 ? args : [now], kind),
  get: (target, key) => (key === "now" ? () => now : target[key]),
});

// Stored state holds a digest of each cluster's URL. So configs name port 1, which here leads to a free one.
const { connect } = Socket.prototype;
Socket.prototype.connect = function (...args) {
  const [options] = args.flat();
  if (Number(options.port) === 1) Object.assign(options, { host: "127.0.0.1", port: KUBECAST_TEST_PORT });
  return connect.apply(this, args);
};
