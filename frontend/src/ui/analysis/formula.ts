/** A cost that depends on symbols, short enough to take in: `batch·seq·(4.61K·seq + 10.6M)`. */

import { countText } from "../../scene/format";

const TOKEN = /[\p{L}_][\p{L}\p{N}_.]*|\d+/gu;
const POWER = /(?<![\p{L}\p{N}_./])([\p{L}_][\p{L}\p{N}_.]*)((?:\*\1(?![\p{L}\p{N}_.]))+)/gu;
const PLAIN = /^[\p{L}\p{N}_.]+$/u;
const RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹";

const raised = (power: number): string => `${power}`.replace(/\d/g, (digit) => RAISED[Number(digit)]);

/** `2*a*b + 2*a*c` is `2*a*(b + c)`. Only a plain sum of products is taken apart. */
function factored(formula: string): string {
  const terms = formula.split(" + ").map((term) => term.split("*"));
  if (terms.length < 2 || !terms.flat().every((factor) => PLAIN.test(factor))) return formula;
  const common: string[] = [];
  for (const factor of [...terms[0]]) {
    if (!terms.every((term) => term.includes(factor))) continue;
    common.push(factor);
    for (const term of terms) term.splice(term.indexOf(factor), 1);
  }
  const rest = terms.map((term) => term.join("*") || "1").join(" + ");
  return common.length ? `${common.join("*")}*(${rest})` : formula;
}

/** A zero-width space lets a line break before a bracket, and not only between terms. */
export const formulaText = (formula: string): string =>
  factored(formula)
    .replace(POWER, (_, symbol: string, more: string) => symbol + raised(more.split("*").length))
    .replace(TOKEN, (token) => (/^\d{4}/.test(token) ? countText(Number(token)) : token))
    .replaceAll("*(", "*\u200b(")
    .replaceAll("*", "·");
