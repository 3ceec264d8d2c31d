/** Running a model on the server, and cutting a part out of it. */

import type { RunEvent } from "./api-types";
import { ApiError, respond } from "./http";
import { dimParameters, pagePath, type Sizes } from "./model";

interface Running {
  /** The formats that can be cut. */
  cuts: string[];
  /** Those that can be run, each with what the server must install first. */
  runs: Record<string, string | null>;
  barred: "off" | "role" | null;
}

export const running: Running = JSON.parse(
  document.body.dataset.running ?? '{"cuts":[],"runs":{},"barred":null}',
);

/** All that decides a run, so that it can be repeated. */
export interface RunRequest {
  sizes: Sizes;
  files: File[];
  seed: number;
  rtol: number;
  atol: number;
}

/** The query that names a scope or a path. */
export type Part = Record<string, string>;

const parameters = ({ sizes, seed }: RunRequest): string[][] => [
  ...dimParameters(sizes),
  ["seed", `${seed}`],
];

function form({ files }: RunRequest): FormData | null {
  const body = new FormData();
  for (const file of files) body.append("file", file);
  return files.length ? body : null;
}

/** Resolves to the last event, which has the result. Aborting ends the run on the server too. */
export async function runOnServer(
  model: string,
  asked: RunRequest,
  onProgress: (done: number | null) => void,
  signal: AbortSignal,
): Promise<RunEvent> {
  const query = new URLSearchParams([
    ...parameters(asked),
    ["rtol", `${asked.rtol}`],
    ["atol", `${asked.atol}`],
  ]);
  const { body } = await respond(`${pagePath(model)}/run?${query}`, {
    method: "POST",
    body: form(asked),
    signal,
  });
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let line = "";
  for (let piece = await reader?.read(); piece && !piece.done; piece = await reader?.read()) {
    const [first, ...others] = piece.value.split("\n");
    line += first;
    for (const next of others) {
      const event: RunEvent = JSON.parse(line);
      if (event.error) throw new Error(event.error);
      if (event.parents) return event;
      onProgress(event.done ?? null);
      line = next;
    }
  }
  throw new ApiError(0, "");
}

function partPath(model: string, route: string, part: Part, more: string[][]): string {
  const query = new URLSearchParams([...Object.entries(part), ...more, ["as_opened", "true"]]);
  return `/api/v1/models/${encodeURIComponent(model)}/${route}?${query}`;
}

export const cutOf = (model: string, part: Part): Promise<Response> =>
  respond(partPath(model, "cut", part, []), {});

export const caseOf = (model: string, part: Part, asked: RunRequest): Promise<Response> =>
  respond(partPath(model, "run/case", part, parameters(asked)), { method: "POST", body: form(asked) });
