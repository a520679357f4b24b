import * as z from "zod";
import { duration } from "./duration.ts";

const expectedCommand = "expected a shell command, or a list of a program and its arguments, each as text";
const expectedMode = 'expected an octal mode such as "0640"; in YAML, put it in quotes';
const expectedOwner = "expected USER, USER:GROUP or :GROUP; put a number in quotes";

const command = z
  .union([z.string(), z.array(z.string())], { error: expectedCommand })
  .refine((words) => /\S/.test([words].flat()[0] ?? ""), { error: "must not be empty", abort: true });

/** How a file is put in place on this host. */
export const installKeys = {
  check: command
    .optional()
    .describe(
      "A command that must accept the new file, {}, before it is put in place and again before any reload.",
    ),
  reload: command.optional().describe("A command to run after the file has changed."),
  rollback: z.boolean().optional().describe("Put the old file back if the reload fails. Default: true."),
  timeout: duration
    .refine((ms) => ms > 0, "must be more than 0s")
    .optional()
    .describe("How long each command may run. Default: 1m."),
  mode: z
    .string({ error: expectedMode })
    .regex(/^0?[0-7]{3}$/, expectedMode)
    .transform((octal) => Number.parseInt(octal, 8))
    .optional()
    .describe('The file\'s mode, such as "0640". Default: as it is; for a Secret, at most 0600.'),
  owner: z
    .string({ error: expectedOwner })
    .regex(/^([^\s:]+(:[^\s:]+)?|:[^\s:]+)$/, expectedOwner)
    .optional()
    .describe("The file's USER, USER:GROUP or :GROUP. Default: as it is."),
};

/** Those of the keys that an output sets. With any, it is written by the installer. */
export function installKeysOf(output: Record<string, unknown>): string[] {
  return Object.keys(installKeys).filter((key) => output[key] !== undefined);
}
