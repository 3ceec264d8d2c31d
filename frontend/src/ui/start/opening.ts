/** Sending a model, from any way that it arrives, and going to it. */

import { computed, effect, signal } from "@preact/signals";
import { bytesText } from "../../scene/format";
import type { ModelItem, StartInfo } from "../../source/api-types";
import { getModel } from "../../source/catalogue";
import { type Destination, importModel, type NamedFile, upload, viewerUrl } from "../../source/library";
import { mayEdit } from "../../source/visitor";
import { errorText, words } from "../common/preferences";
import { project } from "../library/state";
import { hubWords } from "../text/hub";
import { chosenFiles, droppedFiles } from "./files";

export const info = signal<StartInfo | null>(null);
export const error = signal<string | null>(null);
export const typedId = signal("");
export const dragging = signal(false);
export const sending = signal<{ label: string; share: number | null; cancel(): void } | null>(null);

/** The project that is open, if one may add to it. Otherwise the server chooses. */
export const receiver = computed(() => (mayEdit(project.value?.role) ? project.value : undefined));

export function fail(cause: unknown): void {
  error.value = errorText(cause);
}

export async function openFiles(files: NamedFile[], destination?: Destination): Promise<void> {
  const to = { ...(receiver.value && { project: receiver.value.id }), ...destination };
  const { start, common } = words.value;
  if (!files.length) return fail(start.noFiles);
  const name = files[0].name.split("/")[0];
  const size = files.reduce((sum, file) => sum + file.data.size, 0);
  const limit = info.value?.max_file_bytes ?? Infinity;
  if (size > limit) return fail(start.tooLarge(name, bytesText(size), bytesText(limit)));
  return open(start.sending(name), 0, (signal, report) =>
    upload(files, to, {
      signal,
      sent: (share) => (share < 1 ? report(start.sending(name), share) : report(common.reading(name), null)),
      read: ({ done }) => report(common.reading(name), done ?? null),
    }),
  );
}

export const openId = (id: string): Promise<void> =>
  open(hubWords.value.fetching(id), null, (signal) => importModel(id, receiver.value?.id ?? "", signal));

type Report = (label: string, share: number | null) => void;

async function open(
  label: string,
  share: number | null,
  add: (signal: AbortSignal, report: Report) => Promise<ModelItem>,
): Promise<void> {
  sending.value?.cancel();
  const control = new AbortController();
  const cancel = (): void => {
    control.abort();
    sending.value = null;
  };
  const report: Report = (label, share) => {
    if (!control.signal.aborted) sending.value = { label, share, cancel };
  };
  error.value = null;
  report(label, share);
  scrollTo({ top: 0 }); // where the progress shows
  try {
    const { id } = await add(control.signal, report);
    location.assign(viewerUrl(id));
  } catch (cause) {
    if (control.signal.aborted) return;
    sending.value = null;
    fail(cause);
  }
}

/** Asked for now, since the model may have been renamed or moved after it was listed. */
async function versionOf(model: string): Promise<Destination> {
  const { project, name } = await getModel(model);
  return { project: project ?? "", name };
}

/** Asks for files, or a folder, and sends them: with a model's id, as its next version. */
export function chooseFiles(model?: string, webkitdirectory = false): void {
  const input = Object.assign(document.createElement("input"), {
    type: "file",
    multiple: true,
    webkitdirectory,
  });
  const send = async (): Promise<void> =>
    openFiles(chosenFiles(input.files), model ? await versionOf(model) : undefined);
  input.addEventListener("change", () => send().catch(fail));
  input.click();
}

export const openText = (text: string): Promise<void> =>
  openFiles([{ name: words.value.start.pastedName, data: new Blob([text]) }], { separate: "true" });

const LOOKS_LIKE_ID = /^\s*(hf:\/\/|https:\/\/(huggingface|hf)\.co\/)\S+\s*$/;

/** A model can be dropped or pasted anywhere on the page. */
export function listenForModels(): void {
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    dragging.value = true;
  });
  addEventListener("dragleave", (event) => {
    if (!event.relatedTarget) dragging.value = false;
  });
  addEventListener("drop", (event) => {
    dragging.value = false;
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    droppedFiles(event.dataTransfer).then(openFiles, fail);
  });
  addEventListener("paste", ({ clipboardData, target }) => {
    if (
      !clipboardData ||
      (target instanceof Element && target.closest("input[type=search], .id-field, dialog"))
    )
      return;
    const text = clipboardData.getData("text/plain");
    if (clipboardData.files.length) void openFiles(chosenFiles(clipboardData.files));
    else if (info.value?.hub && LOOKS_LIKE_ID.test(text)) void openId(text.trim());
    else if (text.trim()) void openText(text);
  });
  // Back restores the page as it was left, in the middle of sending.
  addEventListener("pageshow", ({ persisted }) => {
    if (persisted) sending.value = null;
  });
  effect(() => {
    // Never "ready": that state says that a graph has been painted.
    document.body.dataset.state = error.value ? "error" : "loading";
  });
}
