/** The ways in to running and cutting, for the header and its Export menu. */

import type { JSX } from "preact";
import { Icon } from "../common/icon";
import { MenuItem } from "../common/menu";
import { runWords } from "../text/run";
import { model, store } from "../viewer/state";
import { chosenPart, isCuttable, isRunnable, saveCase, saveCut } from "./actions";
import { result, showRun } from "./result";

export function RunButton(): JSX.Element | null {
  if (!isRunnable.value) return null;
  const title = model.isComparison ? runWords.value.startBoth : runWords.value.title;
  const toggle = (): void => {
    showRun.value = !showRun.value;
  };
  return (
    <button type="button" class="quiet" title={title} aria-pressed={showRun.value} onClick={toggle}>
      <Icon name="play" />
      <span class="wide-only">{title}</span>
    </button>
  );
}

export function CutItems(): JSX.Element | null {
  if (!isCuttable.value) return null;
  const text = runWords.value;
  const part = text.parts[chosenPart.value.kind];
  return (
    <div class="menu-section">
      <MenuItem label={text.saveCut(part, store.value?.overview.format_title ?? "")} onClick={saveCut} />
      {result.value && <MenuItem label={text.saveCase(part)} onClick={saveCase} />}
    </div>
  );
}
