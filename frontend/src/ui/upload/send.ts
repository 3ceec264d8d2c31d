/** Sending a model: at once if it is small, and otherwise its graph first and the rest so that it can resume. */

import { signal } from "@preact/signals";
import type { Upload } from "../../source/api-types";
import { type Destination, type NamedFile, upload } from "../../source/library";
import { sendOutline } from "../../source/outline";
import {
  createUpload,
  declare,
  deleteUpload,
  type Patience,
  patience,
  type Sending,
  sendRest,
  Unreadable,
} from "../../source/transfers";
import { guardLeaving } from "../common/leaving";
import { words } from "../common/preferences";
import { isSmall, nameOf } from "../start/files";
import { uploadWords } from "../text/upload";
import { graphOnly } from "./choice";

export interface Unsent {
  upload: Upload;
  files: NamedFile[];
}

/** What the start page leaves for the viewer to send, once that has taken its place. */
export const handedOver = signal<Unsent | null>(null);

export interface Watcher {
  signal: AbortSignal;
  report(label: string, share: number | null): void;
}

export const explained = (cause: unknown): Promise<never> =>
  Promise.reject(cause instanceof Unreadable ? new Error(uploadWords.value.unreadable) : cause);

/** Resolves with the model's id once it is stored. Until then, closing the page asks first. */
export function finish(
  { upload, files }: Unsent,
  signal: AbortSignal,
  report: (sending: Sending) => void,
): Promise<string> {
  const release = guardLeaving(() => uploadWords.value.leave);
  return sendRest(upload, files, signal, report).catch(explained).finally(release);
}

async function begin(
  files: NamedFile[],
  to: Destination,
  signal: AbortSignal,
  patiently: Patience,
  graph: "alone" | "first" | null,
): Promise<Upload | string> {
  const declared = await declare(files, to);
  if (graph === "alone") {
    const model = (await sendOutline(files, { ...declared, graph_only: true }, signal, patiently))?.model;
    return model?.id ?? Promise.reject(new Error(uploadWords.value.graphTooLarge));
  }
  const answer = graph && (await sendOutline(files, declared, signal, patiently));
  return answer?.upload ?? patiently(() => createUpload(declared, signal));
}

/** Resolves with the model's id. With `graphFirst`, that may be early, and the rest is `unsent`. */
export async function sendModel(
  files: NamedFile[],
  to: Destination,
  { signal, report }: Watcher,
  graphFirst = false,
): Promise<{ id: string; unsent?: Unsent }> {
  const [sending, reading] = [words.value.start.sending, words.value.common.reading].map((text) =>
    text(nameOf(files)),
  );
  const sent = (share: number): void => (share < 1 ? report(sending, share) : report(reading, null));
  // Decided once, since the box can be cleared while the files are being read.
  const graph = graphOnly.peek() ? "alone" : graphFirst ? "first" : null;
  if (graph !== "alone" && isSmall(files))
    return upload(files, to, { signal, sent, read: ({ done }) => report(reading, done ?? null) });
  report(reading, null);
  const patiently = patience(files, signal, (isCutOff) =>
    report(isCutOff ? uploadWords.value.cutOff : reading, null),
  );
  const begun = await begin(files, to, signal, patiently, graph).catch(explained);
  if (typeof begun === "string") return { id: begun };
  if (graphFirst && begun.model) return { id: begun.model, unsent: { upload: begun, files } };
  try {
    const id = await finish({ upload: begun, files }, signal, (now) =>
      now.isCutOff ? report(uploadWords.value.cutOff, null) : sent(now.sent / now.size),
    );
    return { id };
  } catch (cause) {
    if (signal.aborted && !begun.model) deleteUpload(begun.id).catch(() => {}); // or it expires
    throw cause;
  }
}
