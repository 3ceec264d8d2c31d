/** The largest Chinese texts, which are fetched only for those who read them. */

export { inChinese } from "./refusals";
export { zh } from "./zh";
