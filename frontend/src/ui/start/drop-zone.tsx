import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { visitor } from "../../source/visitor";
import { Dialog, Working } from "../common/chrome";
import { Failure } from "../common/form";
import { allFormats } from "../common/formats";
import { Icon } from "../common/icon";
import { words } from "../common/preferences";
import { filter, listing, project } from "../library/state";
import { libraryWords } from "../text/library";
import { projectName } from "../text/project-name";
import { GraphOnlyChoice } from "../upload/choice";
import { chosenFiles } from "./files";
import { IdField } from "./id-field";
import { chooseFiles, dragging, error, openFiles, openText, receiver, sending } from "./opening";

function take(input: HTMLInputElement): void {
  const files = chosenFiles(input.files);
  // Emptied, so that choosing the same file again counts as a change.
  input.value = "";
  void openFiles(files);
}

function PasteDialog({ text, onClose }: { text: { value: string }; onClose(): void }): JSX.Element {
  const { start } = words.value;
  const open = (): void => {
    void openText(text.value);
    onClose();
  };
  return (
    <Dialog title={start.paste} onClose={onClose}>
      <p class="muted">{start.pasteHint}</p>
      <textarea
        class="pasted"
        aria-label={start.pasteLabel}
        rows={14}
        spellcheck={false}
        autofocus
        value={text.value}
        onInput={(event) => {
          text.value = event.currentTarget.value;
        }}
      />
      <div class="dialog-foot">
        <button type="button" class="primary" disabled={!text.value.trim()} onClick={open}>
          {start.open}
        </button>
      </div>
    </Dialog>
  );
}

function hint(): string {
  const { into, intoOwn, notInto } = libraryWords.value;
  if (receiver.value) return into(projectName(receiver.value.name));
  if (project.value) return notInto(projectName(project.value.name));
  if (filter.value.project && !listing.value) return "\u00a0"; // keeps the line's room until the project is known
  return visitor.hasAccounts ? intoOwn : words.value.start.formats(allFormats());
}

export function DropZone(): JSX.Element {
  const { start } = words.value;
  const input = useRef<HTMLInputElement>(null);
  const pasting = useSignal(false);
  // Kept outside the dialog, so that text which fails to open is still there to correct.
  const text = useSignal("");
  const setPasting = (value: boolean) => (): void => {
    pasting.value = value;
  };
  const dismiss = (): void => {
    error.value = null;
  };
  const job = sending.value;
  return (
    <section>
      <div class={`drop-zone${dragging.value ? " dragging" : ""}`}>
        <input ref={input} type="file" multiple hidden onChange={(event) => take(event.currentTarget)} />
        {job ? (
          <Working label={job.label} share={job.share} onCancel={job.cancel} />
        ) : (
          <>
            <Icon name="upload" />
            <h2>{start.drop}</h2>
            <p class="muted">{hint()}</p>
            <div class="buttons">
              <button type="button" class="primary" onClick={() => input.current?.click()}>
                {start.choose}
              </button>
              <button type="button" onClick={() => chooseFiles(undefined, true)}>
                {start.chooseFolder}
              </button>
              <button type="button" onClick={setPasting(true)}>
                {start.paste}
              </button>
            </div>
          </>
        )}
      </div>
      <GraphOnlyChoice />
      <IdField />
      {error.value && <Failure text={error.value} onClose={dismiss} />}
      {pasting.value && <PasteDialog text={text} onClose={setPasting(false)} />}
    </section>
  );
}
