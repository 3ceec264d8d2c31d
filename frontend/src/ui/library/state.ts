/** All that the library's parts share, and keeping it up to date. */

import { batch, computed, signal } from "@preact/signals";
import type { ModelItem, ModelList, Project, Tag } from "../../source/api-types";
import {
  findModels,
  getModel,
  listProjects,
  listTags,
  restoreModel,
  trashModel,
  trashVersion,
} from "../../source/catalogue";
import { visitor } from "../../source/visitor";
import { errorText } from "../common/preferences";
import { holdRows, rowsMayMove } from "../common/requests";
import { listen, onHandOver } from "../start/hand-over";
import { type Filter, readFilter, writeFilter } from "./filter";

export const PAGE = 25;
const TYPING_MS = 200;
/** A served folder gains models while the page is open, and so does a team's server, where more pages ask. */
const POLL_MS = visitor.hasAccounts ? 30_000 : 5000;

export const filter = signal(readFilter(location.search));
/** With the filter that it answers. */
export const listing = signal<(ModelList & { filter: Filter }) | null>(null);
export const projects = signal<Project[]>([]);
export const tags = signal<Tag[]>([]);
export const inTrash = signal(0);
export const failure = signal<string | null>(null);
/** What has just gone to the trash, so that it can be brought back in one click. */
export const justTrashed = signal<ModelItem | null>(null);
/** The ids of those on their way out of the trash. */
export const restoring = signal<string[]>([]);
/** The models to compare. They stay ticked through searches and pages. */
export const ticked = signal<ModelItem[]>([]);

export const project = computed(() => projects.value.find(({ id }) => id === filter.value.project));

function report(cause: unknown): void {
  failure.value = errorText(cause);
}

let latest = 0;

async function load(): Promise<void> {
  const [turn, wanted] = [++latest, filter.peek()];
  const trash = { ...readFilter("?trash"), project: wanted.project };
  // Shown even if the rest fails, since they are the way out of a project that is gone.
  const sideList = listProjects().then((found) => {
    if (turn === latest) projects.value = found;
  });
  const [list, foundTags, trashed] = await Promise.all([
    findModels(wanted, wanted.page * PAGE, PAGE),
    listTags(wanted.project),
    findModels(trash, 0, 1),
    sideList,
  ]).finally(() => sideList); // a caller reads the projects after a failure too
  await rowsMayMove();
  if (turn !== latest || wanted !== filter.peek()) return;
  const lastPage = Math.max(0, Math.ceil(list.total / PAGE) - 1);
  if (wanted.page > lastPage) return show({ ...wanted, page: lastPage }, "replaceState");
  batch(() => {
    listing.value = { ...list, filter: wanted };
    tags.value = foundTags;
    inTrash.value = trashed.total;
  });
}

export async function refresh(): Promise<void> {
  const wanted = filter.peek();
  await load().catch((cause) => {
    if (wanted !== filter.peek()) return;
    report(cause);
    if (listing.peek()?.filter !== wanted) listing.value = { items: [], total: 0, filter: wanted };
  });
}

let typing = 0;

export function show(next: Filter, how: "pushState" | "replaceState" = "pushState"): Promise<void> {
  clearTimeout(typing);
  const search = writeFilter(next);
  if (search !== location.search) history[how](null, "", location.pathname + search);
  failure.value = null;
  filter.value = next;
  return refresh();
}

/** Changes part of the filter, and goes back to the first page. */
export const narrow = (part: Partial<Filter>): Promise<void> => show({ ...filter.peek(), page: 0, ...part });

export function typeSearch(q: string): void {
  filter.value = { ...filter.peek(), q, page: 0 };
  clearTimeout(typing);
  typing = setTimeout(() => show(filter.peek(), "replaceState"), TYPING_MS);
}

export function toggleTag(tag: string): Promise<void> {
  const now = filter.peek().tags;
  return narrow({ tags: now.includes(tag) ? now.filter((other) => other !== tag) : [...now, tag] });
}

/** A third tick takes the place of the second. Two versions of one model go oldest first. */
export function tick(model: ModelItem): void {
  const others = ticked.value.filter(({ id }) => id !== model.id);
  const [first] = others;
  if (others.length < ticked.value.length) ticked.value = others;
  else if (!first) ticked.value = [model];
  else if (first.project === model.project && first.name === model.name && first.version > model.version)
    ticked.value = [model, first];
  else ticked.value = [first, model];
}

async function changing(work: () => Promise<void>): Promise<void> {
  failure.value = null;
  await work().catch(report);
  await refresh();
}

export const trash = (model: ModelItem, whole: boolean): Promise<void> =>
  changing(async () => {
    await (whole ? trashModel(model) : trashVersion(model.id));
    const stays = ({ id, project, name }: ModelItem): boolean =>
      whole ? project !== model.project || name !== model.name : id !== model.id;
    ticked.value = ticked.value.filter(stays);
    justTrashed.value = { ...model, trashed_versions: whole ? model.versions : 1 };
  });

export async function restore({ id, trashed }: ModelItem): Promise<void> {
  if (restoring.value.includes(id)) return;
  restoring.value = [...restoring.value, id];
  if (trashed) holdRows();
  await changing(async () => {
    await restoreModel(id);
    justTrashed.value = null;
  });
  restoring.value = restoring.value.filter((other) => other !== id);
}

export function followLibrary(): void {
  const compared = new URLSearchParams(location.search).get("compare");
  if (compared) getModel(compared).then(tick, report);
  void refresh();
  listen("pageshow", ({ persisted }) => persisted && refresh());
  listen("popstate", () => show(readFilter(location.search), "replaceState"));
  // A missed look is made up by the next.
  const look = (): unknown =>
    document.hidden || (listing.peek()?.filter === filter.peek() && load().catch(() => {}));
  const timer = setInterval(look, POLL_MS);
  document.addEventListener("visibilitychange", look);
  onHandOver(() => {
    latest++; // an answer that is on its way could still change the address
    clearInterval(timer);
    clearTimeout(typing);
    document.removeEventListener("visibilitychange", look);
  });
}
