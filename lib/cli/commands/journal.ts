import { parseDuration } from "../../config/schema/duration.ts";
import { normalizeName } from "../../dns/model/names.ts";
import { type Journal, readJournal } from "../../operations/journal.ts";
import { ConfigError } from "../../util/errors.ts";
import { print } from "../../util/print.ts";
import { printable, printableJson } from "../../util/printable.ts";
import { newCommand } from "../arguments.ts";
import { existingStore, type StoreFlags, withStoreOptions } from "../chosen-store.ts";
import { type Paint, paintFor } from "../format/colour.ts";
import { joinSections } from "../format/parts.ts";
import { zoneTitle } from "../format/report.ts";
import { changeLines } from "../format/zones.ts";
import { exitStatus, log } from "../terminal.ts";

export async function run(args: string[]): Promise<number> {
  const flags = withStoreOptions(
    newCommand("kubecast journal", "Show the DNS changes that were applied, with the old values.", [
      "kubecast journal",
      "kubecast journal --name app.example.com --since 30d",
      "kubecast journal --json | jq '.entries[-1].undo'   # a change batch that reverses the last entry",
    ]),
  )
    .option("--name <name>", "only the changes to this DNS name")
    .option("--since <duration>", "how far to look back, such as 90m or 30d", "1d")
    .option("--json", "print the entries as JSON, with the exact record sets")
    .parse(args, { from: "user" })
    .opts<StoreFlags & { name?: string; since: string; json?: boolean }>();
  const back = parseDuration(flags.since);
  if (back === undefined)
    throw new ConfigError(
      `--since: expected a duration such as 90m or 30d, not ${JSON.stringify(flags.since)}`,
    );

  const filter = {
    since: new Date(Math.max(0, Date.now() - back)),
    name: flags.name && normalizeName(flags.name),
  };
  const journal = await readJournal(await existingStore(flags), filter, new AbortController().signal);
  await print(flags.json ? printableJson(journal) : format(journal, paintFor(process.stdout)));
  for (const { level, source, message } of journal.problems) log(level, `${source}: ${message}`);
  return journal.problems.length > 0 ? exitStatus.failed : exitStatus.done;
}

function format({ entries, since }: Journal, paint: Paint): string {
  if (entries.length === 0) return `No changes since ${since}. --since looks further back.\n`;
  return joinSections(
    entries.map(({ at, zone, by, owner, changes }) => [
      paint("bold", printable(`${at} ${zoneTitle(zone, process.cwd())}, ${by} by ${owner}`)),
      ...changes.flatMap((change) => changeLines(change, false, paint)),
    ]),
  );
}
