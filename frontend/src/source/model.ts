/** Where one model's scopes come from. */

import type {
  AnalysisView,
  Comparison,
  CostComparison,
  Details,
  Marks,
  MarksRequest,
  OperatorDoc,
  Overview,
  OwnData,
  ScopeView,
  SearchResult,
  TensorDetails,
  WeightSummary,
} from "./api-types";
import { takeSentOverview } from "./first-view";
import { post, request, urlOf } from "./http";

export type NoiseName = Overview["hide"][number];

/** Which tree to show and what to hide. A null `hide` leaves the choice to the model. */
export interface Projection {
  tree: "full" | "declared";
  hide: NoiseName[] | null;
}

/** The sizes given to symbolic dimensions, and the shapes given to inputs, such as `1,3,224,224`. */
export type Sizes = [name: string, size: number | string][];

export interface ModelSource {
  analysis(sizes: Sizes, signal?: AbortSignal): Promise<AnalysisView>;
  overview(signal?: AbortSignal): Promise<Overview>;
  /** With `deep`, every scope below them too. */
  scopes(ids: string[], deep: boolean, signal?: AbortSignal): Promise<ScopeView[]>;
  details(which: { id: string } | { name: string }, signal?: AbortSignal): Promise<Details>;
  tensor(key: string, signal?: AbortSignal): Promise<TensorDetails>;
  search(q: string, regex: boolean, signal?: AbortSignal): Promise<SearchResult>;
  marks(wanted: MarksRequest, signal?: AbortSignal): Promise<Marks>;
  documentation(id: string, signal?: AbortSignal): Promise<OperatorDoc>;
}

export const pagePath = (model: string): string => `/api/page/models/${encodeURIComponent(model)}`;

const weightPath = (model: string, node: string): string =>
  `/api/v1/models/${encodeURIComponent(model)}/weights/${encodeURIComponent(node.slice(node.lastIndexOf("/") + 1))}`;

export const dimParameters = (sizes: Sizes): string[][] =>
  sizes.map(([name, size]) => [typeof size === "string" ? "shape" : "dim", `${name}=${size}`]);

export const weightSummary = (model: string, node: string): Promise<WeightSummary> =>
  request(weightPath(model, node));
export const weightFileUrl = (model: string, node: string): string => urlOf(`${weightPath(model, node)}/npy`);

export const comparisonOf = (model: string, signal: AbortSignal): Promise<Comparison> =>
  request(`${pagePath(model)}/comparison`, { signal });

/** Of the two whole models, or of their parts in one scope. */
export function costComparisonOf(
  model: string,
  sizes: Sizes,
  part: { scope: string; tree: Projection["tree"] } | Record<string, never>,
  signal?: AbortSignal,
): Promise<CostComparison> {
  const query = new URLSearchParams([...Object.entries(part), ...dimParameters(sizes)]);
  return request(`${pagePath(model)}/costs/comparison?${query}`, { signal });
}

export function sendOwnData(
  model: string,
  file: File,
  tree: Projection["tree"],
  signal: AbortSignal,
): Promise<OwnData> {
  const headers = { "Content-Type": "application/octet-stream" };
  const query = new URLSearchParams({ tree, name: file.name });
  return request(`${pagePath(model)}/data?${query}`, { method: "POST", headers, body: file, signal });
}

let embedded: ModelSource | null = null;

/** An exported page has no server, and answers everything from one source. */
export function replaceServer(source: ModelSource): void {
  embedded = source;
}

/** With `sizes`, the answers hold what analysis found for them. */
export function apiSource(model: string, { tree, hide }: Projection, sizes: Sizes | null): ModelSource {
  if (embedded) return embedded;
  function path(route: string, parameters: Record<string, string> = {}): string {
    const query = new URLSearchParams([...Object.entries(parameters), ...dimParameters(sizes ?? [])]);
    if (sizes) query.set("analysed", "true");
    if (tree !== "full") query.set("tree", tree);
    if (hide) query.set("hide", hide.join(","));
    return `${pagePath(model)}/${route}${query.size ? `?${query}` : ""}`;
  }
  return {
    analysis: (sizes, signal) =>
      request(`${pagePath(model)}/analysis?${new URLSearchParams(dimParameters(sizes))}`, { signal }),
    overview: async (signal) =>
      (tree === "full" && !hide && !sizes && takeSentOverview()) || request(path("overview"), { signal }),
    scopes: (ids, deep, signal) => post(path("scopes"), { ids, deep }, signal),
    details: (which, signal) => request(path("details", which), { signal }),
    tensor: (key, signal) => request(path("tensor", { key }), { signal }),
    search: (q, regex, signal) => request(path("search", { q, regex: String(regex) }), { signal }),
    marks: (wanted, signal) => post(path("marks"), wanted, signal),
    documentation: (id, signal) => request(path("documentation", { id }), { signal }),
  };
}
