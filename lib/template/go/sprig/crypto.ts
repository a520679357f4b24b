import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { bytesOfText, textOfBytes } from "../../bytes.ts";
import { checkOutputSize } from "../../limits.ts";
import type { Functions } from "../values.ts";
import { volatile } from "./random.ts";
import { pure } from "./signature.ts";

const blockSize = 16;

/** Sprig derives no key: it cuts or pads the password. */
const keyOf = (password: string) => Buffer.concat([bytesOfText(password)], 32);

function encrypt(password: string, text: string): string {
  if (text === "") return "";
  checkOutputSize((text.length * 4) / 3);
  const iv = randomBytes(blockSize);
  const cipher = createCipheriv("aes-256-cbc", keyOf(password), iv);
  return Buffer.concat([iv, cipher.update(bytesOfText(text)), cipher.final()]).toString("base64");
}

function decrypt(password: string, encoded: string): string {
  if (encoded === "") return "";
  const bytes = Buffer.from(encoded, "base64");
  try {
    const cipher = createDecipheriv("aes-256-cbc", keyOf(password), bytes.subarray(0, blockSize));
    return textOfBytes(Buffer.concat([cipher.update(bytes.subarray(blockSize)), cipher.final()]));
  } catch {
    throw new Error("the password is wrong, or the text did not come from encryptAES");
  }
}

function leftOut(remedy: string, names: string[]): Functions {
  const refusal = (name: string) => () => {
    throw new Error(`Sprig's ${name} is left out of kubecast; ${remedy}`);
  };
  return Object.fromEntries(names.map((name) => [name, pure([], refusal(name), "any")]));
}

export const cryptoFunctions: Functions = {
  encryptAES: volatile(["string", "string"], encrypt),
  decryptAES: pure(["string", "string"], decrypt),
  ...leftOut("make the value beforehand and read it from a Secret", [
    "bcrypt",
    "htpasswd",
    "derivePassword",
    "genPrivateKey",
    "buildCustomCert",
    "genCA",
    "genCAWithKey",
    "genSelfSignedCert",
    "genSelfSignedCertWithKey",
    "genSignedCert",
    "genSignedCertWithKey",
  ]),
  ...leftOut("write the name itself, or read the address from the cluster", ["getHostByName"]),
};
