/** Files dropped on an open graph: data to colour it by, or another model. */

import { signal, useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import { compareUrl, type NamedFile, viewerUrl } from "../../source/library";
import { mayEdit } from "../../source/visitor";
import { takeData } from "../analysis/take-data";
import { Alert, Dialog, Working } from "../common/chrome";
import { words } from "../common/preferences";
import { useTask } from "../common/requests";
import { droppedFiles, isSmall, nameOf } from "../start/files";
import { passToNewTab } from "../start/new-tab";
import { hasLibrary, hasNotes, item } from "../team/state";
import { projectName } from "../text/project-name";
import { GraphOnlyChoice, graphOnly } from "../upload/choice";
import { fail } from "./change";
import { model } from "./state";

/** A model can have such a name too. It is then refused as data, and offered from there. */
const DATA_NAME = /\.(csv|tsv|txt|jsonl?|xlsx?)$/i;
const MODEL_NAME = /\.(txt|json)$/i;

/** Data is sent whole, so someone who keeps their weights is asked about a file that may be a model. */
const isData = ({ name }: File): boolean =>
  DATA_NAME.test(name) && !(graphOnly.peek() && MODEL_NAME.test(name));

const offered = signal<NamedFile[] | null>(null);

const asData = ([first, ...others]: NamedFile[]): File | null =>
  !model.isComparison && !others.length && first?.data instanceof File ? first.data : null;

function receive(files: NamedFile[]): void {
  const data = asData(files);
  if (!files.length) fail(words.value.start.noFiles);
  else if (data && isData(data)) takeData(data);
  else offered.value = files;
}

export function listenForFiles(): void {
  for (const type of ["dragover", "drop"] as const) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      if (type === "drop" && !offered.value) droppedFiles(event.dataTransfer).then(receive, fail);
    });
  }
}

export function OpenInstead({ file }: { file: File }): JSX.Element | null {
  if (!hasLibrary) return null;
  const offer = (): void => {
    offered.value = [{ name: file.name, data: file }];
  };
  return (
    <button type="button" class="link" onClick={offer}>
      {words.value.viewer.dropped.asModel}
    </button>
  );
}

function Offer({ files }: { files: NamedFile[] }): JSX.Element {
  const { viewer, start, compare } = words.value;
  const control = useMemo(() => new AbortController(), []);
  useEffect(() => () => control.abort(), []);
  const [name, data] = [nameOf(files), asData(files)];
  const [task, progress] = [useTask(), useSignal({ label: start.sending(name), share: 0 as number | null })];
  // Beside the model on show, if one may add to its project. Otherwise the server chooses.
  const beside = mayEdit(item.value?.role) ? item.value : null;
  const project = item.value ? beside?.project : hasNotes && document.body.dataset.project;
  const to = project ? { project } : {};
  const close = (): void => {
    offered.value = null;
  };
  const sendAndGo = (urlFor: (id: string) => string) => (): Promise<void> =>
    task.run(async () => {
      const report = (label: string, share: number | null): void => {
        progress.value = { label, share };
      };
      const { sendModel } = await import("../upload/send-later");
      const { id } = await sendModel(files, to, { signal: control.signal, report });
      close();
      location.assign(urlFor(id));
    });
  // There its graph is drawn while its weights are sent.
  const needsTab = !isSmall(files) && !graphOnly.value;
  const open = (): unknown => (needsTab && passToNewTab(files, to) ? close() : sendAndGo(viewerUrl)());
  const use = (): void => {
    close();
    if (data) takeData(data);
  };
  const { question, stored, notAllowed } = viewer.dropped;
  return (
    <Dialog title={name} onClose={close}>
      {hasLibrary && !model.isComparison && <p>{question}</p>}
      {(beside || !project) && (
        <p class="muted">{hasLibrary ? stored(projectName(beside?.project_name ?? null)) : notAllowed}</p>
      )}
      {hasLibrary && !task.busy && <GraphOnlyChoice />}
      {task.error && <Alert text={task.error} />}
      {task.busy ? (
        <Working {...progress.value} onCancel={close} />
      ) : (
        <div class="dialog-foot">
          {data && (
            <button type="button" class="quiet" onClick={use}>
              {viewer.dropped.asData}
            </button>
          )}
          {hasLibrary && !model.isComparison && (
            <button type="button" onClick={sendAndGo((id) => compareUrl(model.id, id))}>
              {compare.compare}
            </button>
          )}
          {hasLibrary && (
            <button type="button" class="primary" onClick={open}>
              {needsTab ? viewer.dropped.inNewTab : start.open}
            </button>
          )}
        </div>
      )}
    </Dialog>
  );
}

export const DroppedModel = (): JSX.Element | null => offered.value && <Offer files={offered.value} />;
