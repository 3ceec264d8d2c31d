/** What the library shows, and how that is written in the address bar. */

import { type Search, SORTS, type Sort } from "../../source/catalogue";

export interface Filter extends Search {
  /** From 0. */
  page: number;
}

const usualSort = (trashed: boolean): Sort => (trashed ? "trashed" : "created");

/** Names start at A. Of anything else, people want the newest or largest first. */
export const startsDescending = (sort: Sort): boolean => sort !== "name";

export function readFilter(search: string): Filter {
  const address = new URLSearchParams(search);
  const trashed = address.has("trash");
  const sort = SORTS.find((name) => name === address.get("sort")) ?? usualSort(trashed);
  const [order, page] = [address.get("order"), address.get("page") ?? ""];
  return {
    project: address.get("project") ?? "",
    q: address.get("q") ?? "",
    tags: [...new Set(address.getAll("tag"))].filter(Boolean),
    trashed,
    sort,
    descending: order === "asc" || order === "desc" ? order === "desc" : startsDescending(sort),
    page: /^[1-9]\d{0,8}$/.test(page) ? Number(page) - 1 : 0,
  };
}

/** Leaves out whatever is as usual. */
export function writeFilter({ project, q, tags, trashed, sort, descending, page }: Filter): string {
  const pairs = [
    ["project", project],
    ["trash", trashed && "1"],
    ["q", q],
    ...tags.map((tag) => ["tag", tag]),
    ["sort", sort !== usualSort(trashed) && sort],
    ["order", descending !== startsDescending(sort) && (descending ? "desc" : "asc")],
    ["page", page > 0 && `${page + 1}`],
  ];
  const text = `${new URLSearchParams(pairs.filter((pair): pair is string[] => !!pair[1]))}`;
  return text && `?${text}`;
}
