import { continents, type SetOptions } from "./routing.ts";

/** ISO 3166-1, with Kosovo. */
const countries = (
  "AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ BR BS BT BV " +
  "BW BY BZ CA CC CD CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM DO DZ EC EE EG EH ER ES " +
  "ET FI FJ FK FM FO FR GA GB GD GE GF GG GH GI GL GM GN GP GQ GR GS GT GU GW GY HK HM HN HR HT HU ID IE " +
  "IL IM IN IO IQ IR IS IT JE JM JO JP KE KG KH KI KM KN KP KR KW KY KZ LA LB LC LI LK LR LS LT LU LV LY " +
  "MA MC MD ME MF MG MH MK ML MM MN MO MP MQ MR MS MT MU MV MW MX MY MZ NA NC NE NF NG NI NL NO NP NR NU " +
  "NZ OM PA PE PF PG PH PK PL PM PN PR PS PT PW PY QA RE RO RS RU RW SA SB SC SD SE SG SH SI SJ SK SL SM " +
  "SN SO SR SS ST SV SX SY SZ TC TD TF TG TH TJ TK TL TM TN TO TR TT TV TW TZ UA UG UM US UY UZ VA VC VE " +
  "VG VI VN VU WF WS XK YE YT ZA ZM ZW"
).split(" ");

const usStates = (
  "AK AL AR AZ CA CO CT DC DE FL GA HI IA ID IL IN KS KY LA MA MD ME MI MN MO MS MT NC ND NE NH NJ NM NV " +
  "NY OH OK OR PA RI SC SD TN TX UT VA VT WA WI WV WY"
).split(" ");

export type Place = NonNullable<SetOptions["geolocation"]>;

/** Undefined for an unknown code, and for a bare one that is both a country and a continent. */
export function placeOf(code: string): Place | undefined {
  const [, kind, name = code] = /^(GEO|COUNTRY|US)-(.*)$/.exec(code) ?? [];
  if (kind === "US") return usStates.includes(name) ? { country: "US", subdivision: name } : undefined;
  const continent = kind === "COUNTRY" ? undefined : continents.find((each) => each === name);
  const isCountry = kind !== "GEO" && countries.includes(name);
  if (isCountry) return continent ? undefined : { country: name };
  return continent && { continent };
}

/** One spelling for each place. */
export function codeOfPlace({ continent, country, subdivision }: Place): string {
  if (continent) return `GEO-${continent}`;
  if (subdivision) return `${country}-${subdivision}`;
  return placeOf(country ?? "") ? (country ?? "") : `COUNTRY-${country}`;
}
