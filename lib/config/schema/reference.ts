import * as z from "zod";
import { looksLikeCredential, pastedCredential } from "../credentials.ts";

const text = z.string().min(1);

export const locationPattern = /^(s3:\/\/[\w.-]+(\/.*)?|(?![A-Za-z][\w+.-]+:\/).*)$/;
export const expectedLocation = "expected a path or s3://BUCKET/KEY";

export const location = text.regex(locationPattern, expectedLocation);
const notCredential = z.refine<string>((value) => !looksLikeCredential(value), {
  error: pastedCredential,
  abort: true,
});
export const variableName = text
  .check(notCredential)
  .regex(/^[A-Za-z_]\w*$/, "expected a variable's name, without $");
const expectedReference = "expected exactly one of file, env, ssm and secretsManager, such as { file: PATH }";

export const reference = z
  .strictObject(
    {
      file: text
        .check(notCredential)
        .regex(locationPattern, expectedLocation)
        .optional()
        .describe("A file that holds the value."),
      env: variableName.optional().describe("An environment variable that holds the value."),
      ssm: text.check(notCredential).optional().describe("The name or ARN of an SSM parameter."),
      secretsManager: text.check(notCredential).optional().describe("The name or ARN of a secret."),
    },
    { error: (issue) => (issue.code === "invalid_type" ? expectedReference : undefined) },
  )
  .refine((places) => Object.values(places).filter((place) => place !== undefined).length === 1, {
    error: expectedReference,
    when: ({ issues }) => issues.length === 0,
  });
