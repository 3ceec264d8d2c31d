/** Writing a comment. */

import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Link } from "../../source/api-types";
import { addComment } from "../../source/notes";
import { visitor } from "../../source/visitor";
import { focusGraph } from "../canvas/graph";
import { Failure } from "../common/form";
import { useTask } from "../common/requests";
import { teamWords } from "../text/team";
import { model } from "../viewer/state";
import { projection, refreshComments } from "./follow";
import { commentingOn } from "./state";

const draftKey = (box: string): string => `opscope.draft.${JSON.stringify([visitor.name, model.id, box])}`;

/** Unsent text outlives another selection, a reload and signing in again. */
export function draftOf(box: string): string {
  try {
    return sessionStorage.getItem(draftKey(box)) ?? "";
  } catch {
    return "";
  }
}

function keepDraft(box: string, text: string): void {
  try {
    if (text) sessionStorage.setItem(draftKey(box), text);
    else sessionStorage.removeItem(draftKey(box));
  } catch {}
}

export function Composer({ on: { id: box, name, op } }: { on: Link }): JSX.Element {
  const words = teamWords.value;
  const field = useRef<HTMLTextAreaElement>(null);
  const text = useSignal(draftOf(box));
  const { busy, error, run } = useTask();
  const wanted = commentingOn.value;
  // After a new page has scrolled to its top, but before the graph takes the next key for a command.
  useLayoutEffect(() => {
    if (wanted?.id === box) queueMicrotask(() => field.current?.focus());
  }, [wanted]);
  const write = (value: string): void => {
    text.value = value;
    keepDraft(box, value);
  };
  const send = (event: Event): void => {
    event.preventDefault();
    if (!text.value.trim()) return;
    void run(async () => {
      await addComment(model.id, projection.value, { box, text: text.value.trim(), expected: { name, op } });
      write("");
      field.current?.focus();
      await refreshComments();
    });
  };
  const press = (event: KeyboardEvent): void => {
    if (event.isComposing) return; // these keys then belong to the input method
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) send(event);
    if (event.key !== "Escape") return;
    commentingOn.value = null;
    focusGraph();
  };
  return (
    <form class="composer field" aria-busy={busy} onSubmit={send}>
      <textarea
        ref={field}
        rows={2}
        aria-label={words.write}
        placeholder={words.write}
        readOnly={busy}
        value={text.value}
        onInput={({ currentTarget }) => write(currentTarget.value)}
        onKeyDown={press}
      />
      {error && <Failure text={error} />}
      {text.value.trim() && (
        <div>
          <span class="muted spacer">{words.sendKeys}</span>
          <button type="submit" class="primary">
            {words.send}
          </button>
        </div>
      )}
    </form>
  );
}
