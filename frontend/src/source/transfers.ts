/** Uploads that go on from where they broke off, by tus. */

import type { Arrival, Upload } from "./api-types";
import { ApiError, OWN_PAGE, post, problem, remove, request, urlOf } from "./http";
import type { Destination, NamedFile } from "./library";
import { pagePath } from "./model";
import { unlessDone } from "./repeats";

/** Proxies often refuse much more. */
const REQUEST_BYTES = 2 ** 26;
/** The pause between requests matters only if they are quicker than this. They then grow, until one fails. */
const [QUICK_MS, GROWTH] = [2000, 16];
const PAUSES_MS = [0, 500, 1000, 2000, 4000, 8000];
/** Without a sign of life: while bytes leave, and then while the server reads the model. */
const [STALL_MS, READING_MS] = [45_000, 600_000];
const UNREACHED = [0, 408, 502, 503, 504];
const PASSING = [...UNREACHED, 409, 423, 429];
const [SAMPLES, SAMPLE_BYTES] = [16, 256];

/** A browser refuses to read a file that has changed since it was chosen. */
export class Unreadable extends Error {}

const uploadPath = (id: string): string => `/api/v1/uploads/${id}`;

export const joined = (files: NamedFile[]): Blob => new Blob(files.map(({ data }) => data));

export const bytesOf = async (blob: Blob): Promise<Uint8Array> =>
  new Uint8Array(await blob.arrayBuffer().catch(() => Promise.reject<ArrayBuffer>(new Unreadable())));

/** The same for the same files. Samples tell apart those whose times were set by a build. */
async function keyOf(files: NamedFile[]): Promise<string> {
  const all = joined(files);
  const starts = Array.from({ length: SAMPLES }, (_, at) => Math.floor((all.size * (at + 0.5)) / SAMPLES));
  const times = files.map(({ data }) => (data instanceof File ? data.lastModified : 0));
  const parts = [times.join(), ...starts.map((start) => all.slice(start, start + SAMPLE_BYTES))];
  let hash = 0xcbf29ce484222325n; // FNV-1a, since a page that came by plain HTTP has no `crypto.subtle`
  for (const byte of await bytesOf(new Blob(parts)))
    hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(16);
}

export const declare = async (files: NamedFile[], { separate, ...to }: Destination): Promise<object> => ({
  files: files.map(({ name, data }) => ({ name, size: data.size })),
  ...to,
  separate: !!separate,
  key: await keyOf(files),
});

/** The answer is an earlier upload of the same files, if that is unfinished. */
export const createUpload = (declared: object, signal?: AbortSignal): Promise<Upload> =>
  post("/api/v1/uploads", declared, signal);

export const deleteUpload = (id: string): Promise<void> =>
  remove(uploadPath(id)).catch(unlessDone("no-upload"));

export const arrivalOf = (model: string): Promise<Arrival> => request(`${pagePath(model)}/arrival`);

export interface Sending {
  sent: number;
  size: number;
  isCutOff: boolean;
}

/** Resolves with the model's id once it is stored. While the fault may pass, it keeps trying. */
export async function sendRest(
  upload: Upload,
  files: NamedFile[],
  signal: AbortSignal,
  report: (sending: Sending) => void,
): Promise<string> {
  const [all, size] = [joined(files), upload.size];
  let { offset, model } = upload;
  let [most, mayGrow] = [REQUEST_BYTES, true];
  for (let failures = 0; offset < size; ) {
    try {
      if (failures) ({ offset, model } = await request<Upload>(uploadPath(upload.id), { signal }));
      const onSent = (sent: number): void => report({ sent: offset + sent, size, isCutOff: false });
      const [bytes, started] = [all.slice(offset, offset + most), performance.now()];
      ({ offset, model } = await sendPart(upload.id, offset, bytes, signal, onSent));
      failures = 0;
      if (mayGrow && performance.now() - started < QUICK_MS) most *= GROWTH;
    } catch (cause) {
      const passing = most > REQUEST_BYTES ? [...PASSING, 413] : PASSING;
      if (!(cause instanceof ApiError && passing.includes(cause.status))) throw cause;
      [most, mayGrow] = [REQUEST_BYTES, false];
      await recover(files, failures++, signal, () => report({ sent: offset, size, isCutOff: true }));
    }
  }
  return model ?? "";
}

export type Patience = <T>(send: () => Promise<T>) => Promise<T>;

/** Sends a request again for as long as the server cannot be reached, so it must be safe to repeat. */
export const patience =
  (files: NamedFile[], signal: AbortSignal, report: (isCutOff: boolean) => void): Patience =>
  async (send) => {
    for (let failures = 0; ; failures++) {
      try {
        const answer = await send();
        if (failures) report(false);
        return answer;
      } catch (cause) {
        if (!(cause instanceof ApiError && UNREACHED.includes(cause.status))) throw cause;
        await recover(files, failures, signal, () => report(true));
      }
    }
  };

/** Between two tries. The first failure is not worth a word. */
async function recover(
  files: NamedFile[],
  failures: number,
  signal: AbortSignal,
  onCutOff: () => void,
): Promise<void> {
  await bytesOf(new Blob(files.map(({ data }) => data.slice(0, 1)))); // a changed file looks like a lost network
  if (failures) onCutOff();
  await pause(PAUSES_MS[Math.min(failures, PAUSES_MS.length - 1)]);
  signal.throwIfAborted();
}

function pause(milliseconds: number): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      removeEventListener("online", end);
      resolve();
    };
    addEventListener("online", end);
    setTimeout(end, milliseconds);
  });
}

/** Uses XMLHttpRequest, because `fetch` cannot say how much has been sent. */
function sendPart(
  id: string,
  offset: number,
  bytes: Blob,
  signal: AbortSignal,
  onSent: (sent: number) => void,
): Promise<Pick<Upload, "offset" | "model">> {
  const sending = new XMLHttpRequest();
  const abort = (): void => sending.abort();
  let timer = setTimeout(abort, STALL_MS);
  return new Promise<Pick<Upload, "offset" | "model">>((resolve, reject) => {
    signal.throwIfAborted();
    sending.open("PATCH", urlOf(uploadPath(id)));
    sending.setRequestHeader("Tus-Resumable", "1.0.0");
    sending.setRequestHeader("Upload-Offset", String(offset));
    sending.setRequestHeader("Content-Type", "application/offset+octet-stream");
    sending.setRequestHeader(...OWN_PAGE);
    sending.responseType = "json";
    sending.upload.onprogress = ({ loaded }) => {
      clearTimeout(timer);
      timer = setTimeout(abort, loaded < bytes.size ? STALL_MS : READING_MS);
      onSent(loaded);
    };
    sending.onload = () => {
      const reached = sending.getResponseHeader("Upload-Offset");
      if (sending.status !== 204 || !reached) reject(problem(sending.status, sending.response));
      else resolve({ offset: Number(reached), model: sending.getResponseHeader("Opscope-Model") });
    };
    sending.onerror = sending.onabort = () => reject(signal.reason ?? new ApiError(0, "no answer"));
    signal.addEventListener("abort", abort);
    sending.send(bytes);
  }).finally(() => {
    clearTimeout(timer);
    signal.removeEventListener("abort", abort);
  });
}
