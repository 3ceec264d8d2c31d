/** The formats' titles, as the server wrote them into the page. */

import { labelInChinese } from "../text/from-server";
import { translated } from "./preferences";

const titles = new Map<string, string>(Object.entries(JSON.parse(document.body.dataset.formats ?? "{}")));
const inLanguage = translated((title: string) => title, labelInChinese);

export const formatTitle = (title: string): string => inLanguage.value(title);

export const formatName = (format: string): string => formatTitle(titles.get(format) ?? format);

/** In the server's order. A title that only adds to another, such as "PyTorch .pt", is left out. */
export const allFormats = (): string[] =>
  [...titles.values()]
    .filter((title, _, all) => !all.some((other) => title.startsWith(`${other} `)))
    .map(formatTitle);
