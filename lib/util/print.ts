/** Writes a result to stdout. A reader that has left, as `head` does, is no failure; a full disk is. */
export function print(text: string | Uint8Array): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.write(text, (error?: NodeJS.ErrnoException | null) => {
      if (!error || error.code === "EPIPE") resolve();
      else reject(new Error(`cannot write to stdout: ${error.message}`));
    });
  });
}
