/** A cost that depends on symbols, short enough to take in: `4.61K·batch·seq² + 10.6M·batch·seq`. */

import { countText } from "../../scene/format";

const TOKEN = /[\p{L}_][\p{L}\p{N}_.]*|\d+/gu;
const POWER = /(?<![\p{L}\p{N}_./])([\p{L}_][\p{L}\p{N}_.]*)((?:\*\1(?![\p{L}\p{N}_.]))+)/gu;
const RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹";

const raised = (power: number): string => `${power}`.replace(/\d/g, (digit) => RAISED[Number(digit)]);

/** A zero-width space after each dot lets a long product wrap between its factors. */
export const formulaText = (formula: string): string =>
  formula
    .replace(POWER, (_, symbol: string, more: string) => symbol + raised(more.split("*").length))
    .replace(TOKEN, (token) => (/^\d{4}/.test(token) ? countText(Number(token)) : token))
    .replaceAll("*", "·\u200b");
