import { randomBytes, randomInt, randomUUID } from "node:crypto";
import { checkListSize, checkOutputSize } from "../../limits.ts";
import type { Functions, GoFunction, Parameter } from "../values.ts";

/** A function whose result differs from one render to the next. */
export function volatile(parameters: Parameter[], compute: (...args: never[]) => string): GoFunction {
  return {
    parameters,
    call(run, ...args) {
      run.volatile = true;
      return compute(...args);
    },
  };
}

const printable = Array.from({ length: 95 }, (_, at) => 32 + at);

function randomText(allowed: RegExp): GoFunction {
  const codes = printable.filter((code) => allowed.test(String.fromCharCode(code)));
  return volatile(["int"], (count: bigint) => {
    checkOutputSize(Number(count));
    const bytes = Buffer.alloc(Math.max(Number(count), 0));
    for (let at = 0; at < bytes.length; at++) bytes[at] = codes[randomInt(codes.length)] as number;
    return bytes.toString();
  });
}

function shuffle(text: string): string {
  checkListSize(text.length);
  const characters = [...text];
  for (let at = characters.length - 1; at > 0; at--) {
    const other = randomInt(at + 1);
    [characters[at], characters[other]] = [characters[other] as string, characters[at] as string];
  }
  return characters.join("");
}

export const randomFunctions: Functions = {
  randAlphaNum: randomText(/[a-z\d]/i),
  randAlpha: randomText(/[a-z]/i),
  randNumeric: randomText(/\d/),
  randAscii: randomText(/./),
  randBytes: volatile(["int"], (count: bigint) => {
    if (count < 0) throw new Error(`the count ${count} is negative`);
    checkOutputSize((Number(count) * 4) / 3);
    return randomBytes(Number(count)).toString("base64");
  }),
  shuffle: volatile(["string"], shuffle),
  uuidv4: volatile([], () => randomUUID()),
};
