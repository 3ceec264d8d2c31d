/** Where one model's scopes come from. */

import type {
  Details,
  Marks,
  MarksRequest,
  OperatorDoc,
  Overview,
  ScopeView,
  SearchResult,
  TensorDetails,
} from "./api-types";
import { post, request } from "./http";

export type NoiseName = Overview["hide"][number];

/** Which tree to show and what to hide. A null `hide` leaves the choice to the model. */
export interface Projection {
  tree: "full" | "declared";
  hide: NoiseName[] | null;
}

export interface ModelSource {
  overview(signal?: AbortSignal): Promise<Overview>;
  /** With `deep`, every scope below them too. */
  scopes(ids: string[], deep: boolean, signal?: AbortSignal): Promise<ScopeView[]>;
  details(which: { id: string } | { name: string }, signal?: AbortSignal): Promise<Details>;
  tensor(key: string, signal?: AbortSignal): Promise<TensorDetails>;
  search(q: string, regex: boolean, signal?: AbortSignal): Promise<SearchResult>;
  marks(wanted: MarksRequest, signal?: AbortSignal): Promise<Marks>;
  documentation(id: string, signal?: AbortSignal): Promise<OperatorDoc>;
}

export function apiSource(model: string, { tree, hide }: Projection): ModelSource {
  function path(route: string, parameters: Record<string, string> = {}): string {
    const query = new URLSearchParams(parameters);
    if (tree !== "full") query.set("tree", tree);
    if (hide) query.set("hide", hide.join(","));
    return `/api/page/models/${encodeURIComponent(model)}/${route}${query.size ? `?${query}` : ""}`;
  }
  return {
    overview: (signal) => request(path("overview"), { signal }),
    scopes: (ids, deep, signal) => post(path("scopes"), { ids, deep }, signal),
    details: (which, signal) => request(path("details", which), { signal }),
    tensor: (key, signal) => request(path("tensor", { key }), { signal }),
    search: (q, regex, signal) => request(path("search", { q, regex: String(regex) }), { signal }),
    marks: (wanted, signal) => post(path("marks"), wanted, signal),
    documentation: (id, signal) => request(path("documentation", { id }), { signal }),
  };
}
