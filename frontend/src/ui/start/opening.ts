/** Sending a model, from any way that it arrives, and going to it. */

import { computed, effect, signal } from "@preact/signals";
import { bytesText } from "../../scene/format";
import type { StartInfo } from "../../source/api-types";
import { getModel, listProjects } from "../../source/catalogue";
import { type Destination, importModel, type NamedFile, viewerUrl } from "../../source/library";
import { mayEdit } from "../../source/visitor";
import { errorText, words } from "../common/preferences";
import { filter, project } from "../library/state";
import { hubWords } from "../text/hub";
import { graphOnly } from "../upload/choice";
import { handedOver, sendModel, type Unsent } from "../upload/send";
import { askForFiles, chosenFiles, droppedFiles, nameOf } from "./files";
import { become, listen, onHandOver } from "./hand-over";
import { takeFromOpener } from "./new-tab";

export const info = signal<StartInfo | null>(null);
export const error = signal<string | null>(null);
export const typedId = signal("");
export const dragging = signal(false);
export const sending = signal<{ label: string; share: number | null; cancel(): void } | null>(null);

/** The project that is open, if one may add to it. Otherwise the server chooses. */
export const receiver = computed(() => (mayEdit(project.value?.role) ? project.value : undefined));

/** A model may be chosen before the projects have arrived. */
async function receiverId(): Promise<string | undefined> {
  const { project: open } = filter.peek();
  const found = project.peek() ?? (open ? (await listProjects()).find(({ id }) => id === open) : undefined);
  return mayEdit(found?.role) ? found?.id : undefined;
}

export function fail(cause: unknown): void {
  error.value = errorText(cause);
}

export async function openFiles(files: NamedFile[], destination?: Destination): Promise<void> {
  const { start } = words.value;
  if (!files.length) return fail(start.noFiles);
  const name = nameOf(files);
  const size = files.reduce((sum, file) => sum + file.data.size, 0);
  const limit = info.value?.max_file_bytes ?? Infinity;
  if (size > limit && !graphOnly.value) return fail(start.tooLarge(name, bytesText(size), bytesText(limit)));
  return open(start.sending(name), 0, async (signal, report) => {
    const project = await receiverId();
    return sendModel(files, { ...(project && { project }), ...destination }, { signal, report }, true);
  });
}

export const openId = (id: string): Promise<void> =>
  open(hubWords.value.fetching(id), null, async (signal) =>
    importModel(id, (await receiverId()) ?? "", signal),
  );

type Report = (label: string, share: number | null) => void;

async function open(
  label: string,
  share: number | null,
  add: (signal: AbortSignal, report: Report) => Promise<{ id: string; unsent?: Unsent }>,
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
    const { id, unsent } = await add(control.signal, report);
    if (!unsent) return location.assign(viewerUrl(id));
    handedOver.value = unsent;
    // If that fails, the model's own page says why, or asks for the files again.
    await become(viewerUrl(id), control.signal).catch(
      () => control.signal.aborted || location.assign(viewerUrl(id)),
    );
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
  const send = async (files: NamedFile[]): Promise<void> =>
    openFiles(files, model ? await versionOf(model) : undefined);
  askForFiles(webkitdirectory, (files) => send(files).catch(fail));
}

export const openText = (text: string): Promise<void> =>
  openFiles([{ name: words.value.start.pastedName, data: new Blob([text]) }], { separate: "true" });

const LOOKS_LIKE_ID = /^\s*(hf:\/\/|https:\/\/(huggingface|hf)\.co\/)\S+\s*$/;

/** A model can be dropped or pasted anywhere on the page. */
export function listenForModels(): void {
  takeFromOpener(openFiles);
  listen("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    dragging.value = true;
  });
  listen("dragleave", (event) => {
    if (!event.relatedTarget) dragging.value = false;
  });
  listen("drop", (event) => {
    dragging.value = false;
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    droppedFiles(event.dataTransfer).then(openFiles, fail);
  });
  listen("paste", ({ clipboardData, target }) => {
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
  listen("pageshow", ({ persisted }) => {
    if (persisted) sending.value = null;
  });
  const stop = effect(() => {
    // Never "ready": that state says that a graph has been painted.
    document.body.dataset.state = error.value ? "error" : "loading";
  });
  onHandOver(stop);
}
