// `npm run simulate -- COUNT [SEED [KIND]]` runs COUNT histories, with the seeds from SEED on.
// KIND is `storm`, `day` or the title of a story.
import { simulate } from "./simulate.mjs";

const [count = "", seed = "1", kind] = process.argv.slice(2);
if (!/^[1-9]\d*$/.test(count) || !/^\d+$/.test(seed)) {
  console.error("Usage: npm run simulate -- COUNT [SEED [KIND]], with whole numbers");
  process.exit(2);
}
process.exitCode = (await simulate({ count, seed, kind, stdio: "inherit" })).status ?? 1;
