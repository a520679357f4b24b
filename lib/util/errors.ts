/** Bad usage or a bad config: nothing has run, and the CLI exits 2. */
export class ConfigError extends Error {
  override name = "ConfigError";
}

/** A guard kept the last good result in place. It passes once the inputs recover. */
export class Held extends Error {
  override name = "Held";
}

/** The destination is no longer as it was observed, so the writer must start over. */
export class LostRace extends Error {
  override name = "LostRace";
}

export function messageOf(error: unknown): string {
  // A refused connection to a name with several addresses has an empty message of its own.
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join("; ");
  if (!(error instanceof Error)) return String(error);
  // The AWS SDK passes on its parser's message, which quotes the answer: that may be a stored token.
  if (error instanceof SyntaxError && "$response" in error) return "AWS's answer is not valid JSON";
  // To explain a bad signature, AWS quotes the request's headers.
  return String(error.message).replace(/(?<=x-amz-security-token[:=])\S+/gi, "[redacted]");
}

/** The `code` of a Node.js error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}
