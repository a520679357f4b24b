import { toExactJson } from "../../util/numeral.ts";
import { holderOfPart } from "../fields.ts";
import { Traced, type Values } from "../traced.ts";
import { checkData, isAbsent, isScalar, mapData } from "../values.ts";

export const values: Values = {
  mapText: mapData,
  holderOf: (value) => (value instanceof Traced ? value.holder : holderOfPart(value)),
  show: (value) =>
    isAbsent(value) ? "(no value)" : isScalar(value) ? String(value) : toExactJson(checkData(value)),
};
