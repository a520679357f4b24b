// Faults whose message is made from the template's own words alone, so that it can be shown after a Secret is read.
import { Held } from "../util/errors.ts";

/** A name that cannot exist. */
export class Typo extends Error {}

/** A value that is unset, or that would change the file's structure. */
export class Unfit extends Held {}
