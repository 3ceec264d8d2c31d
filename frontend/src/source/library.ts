/** The models that the server keeps, and sending it another. */

import type { ModelItem, ModelList, Progress, StartInfo } from "./api-types";
import { ApiError, OWN_PAGE, post, problem, request, urlOf } from "./http";
import { once, randomKey } from "./repeats";

export interface NamedFile {
  /** With its folders, when it is one of a model's several files. */
  name: string;
  data: Blob;
}

export const modelPath = (id: string): string => `/api/v1/models/${encodeURIComponent(id)}`;

export const viewerUrl = (id: string): string => urlOf(`/models/${encodeURIComponent(id)}`);
export const compareUrl = (a: string, b: string): string =>
  urlOf(`/compare/${encodeURIComponent(a)}/${encodeURIComponent(b)}`);
export const originalUrl = (id: string): string => urlOf(`${modelPath(id)}/file`);
export const graphJsonUrl = (id: string): string => urlOf(`${modelPath(id)}/graph`);

export const startInfo = (): Promise<StartInfo> => request("/api/page/start");

export const listModels = (offset: number, limit: number): Promise<ModelList> =>
  request(`/api/v1/models?latest=true&offset=${offset}&limit=${limit}`);

const POLL_MS = 400;

/** Reports how far the server has read a model, until the returned function is called. */
export function watchProgress(token: string, report: (progress: Progress) => void): () => void {
  const watching = new AbortController();
  const poll = (): void => {
    // Progress is a courtesy: the request that waits for the result reports any failure.
    request<Progress>(`/api/page/progress/${encodeURIComponent(token)}`, watching).then(report, () => {});
  };
  const timer = setInterval(poll, POLL_MS);
  return () => {
    clearInterval(timer);
    watching.abort();
  };
}

/** With a `name`, the upload is the next version of the project's model of that name. */
export interface Destination {
  project?: string;
  name?: string;
  /** It is a model of its own, whatever its name. */
  separate?: "true";
}

export const importModel = (id: string, project: string, signal: AbortSignal): Promise<ModelItem> =>
  post("/api/v1/imports", { id, project }, signal);

export interface UploadWatcher {
  signal: AbortSignal;
  sent(share: number): void;
  read(progress: Progress): void;
}

export const upload = (files: NamedFile[], to: Destination, watcher: UploadWatcher): Promise<ModelItem> =>
  once([to, files.length, files[0].name, files[0].data.size], (key) => send(files, to, key, watcher));

/** Uses XMLHttpRequest, because `fetch` cannot say how much has been sent. */
function send(
  files: NamedFile[],
  to: Destination,
  key: string,
  { signal, sent, read }: UploadWatcher,
): Promise<ModelItem> {
  const form = new FormData();
  for (const { name, data } of files) form.append("file", data, name);
  const token = randomKey();
  const query = `${new URLSearchParams({ ...to })}`;
  const sending = new XMLHttpRequest();
  let stopWatching = (): void => {};
  return new Promise<ModelItem>((resolve, reject) => {
    sending.open("POST", urlOf(`/api/v1/models${query && `?${query}`}`));
    sending.setRequestHeader("X-Progress-Token", token);
    sending.setRequestHeader("Idempotency-Key", key);
    sending.setRequestHeader(...OWN_PAGE);
    sending.responseType = "json";
    sending.upload.onprogress = ({ loaded, total }) => sent(loaded / total);
    sending.upload.onload = () => {
      sent(1);
      stopWatching = watchProgress(token, read);
    };
    sending.onload = () =>
      sending.status === 201 ? resolve(sending.response) : reject(problem(sending.status, sending.response));
    sending.onerror = () => reject(new ApiError(0, "no answer"));
    sending.onabort = () => reject(signal.reason);
    signal.addEventListener("abort", () => sending.abort());
    sending.send(form);
  }).finally(() => stopWatching());
}
