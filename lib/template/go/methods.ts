import type { GoFunction, Parameter, Value } from "./values.ts";

export function method(call: (...args: never[]) => Value, ...parameters: Parameter[]): GoFunction {
  return { parameters, call: (_run, ...args) => call(...args) };
}

export type Method<Receiver> = [
  call: (receiver: Receiver, ...args: never[]) => Value,
  ...parameters: Parameter[],
];
export type Methods<Receiver> = Record<string, Method<Receiver>>;

/** A template's word never finds something on a prototype. */
export function methodOf<Receiver>(
  methods: Methods<Receiver>,
  receiver: Receiver,
  name: string,
): GoFunction | undefined {
  if (!Object.hasOwn(methods, name)) return undefined;
  const [call, ...parameters] = methods[name] as Method<Receiver>;
  return method((...args) => call(receiver, ...args), ...parameters);
}
