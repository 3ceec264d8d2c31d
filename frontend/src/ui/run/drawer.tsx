/** The drawer in which a model is run, or both models of a comparison. Nothing runs until it is asked to. */

import "../../styles/run.css";
import type { JSX } from "preact";
import { costComparisonOf } from "../../source/model";
import { running } from "../../source/run";
import { Symbols } from "../analysis/symbols";
import { Alert, Working } from "../common/chrome";
import { IconButton } from "../common/icon";
import { words } from "../common/preferences";
import { modelCosts } from "../compare/state";
import { runWords } from "../text/run";
import { model } from "../viewer/state";
import { choices, clearRun, failure, format, startRun, underWay } from "./actions";
import { DiffReport } from "./diff-report";
import { RunReport } from "./report";
import { result, showRun } from "./result";

function choose(changed: Partial<typeof choices.value>): void {
  choices.value = { ...choices.value, ...changed };
}

function chooseFiles(): void {
  const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  input.addEventListener("change", () => choose({ files: [...(input.files ?? [])] }));
  input.click();
}

function NumberField({ name }: { name: "seed" | "rtol" | "atol" }): JSX.Element {
  return (
    <label>
      <span>{runWords.value[name]}</span>
      <input
        type="number"
        required
        min={0}
        max={2 ** 40}
        step={name === "seed" ? 1 : "any"}
        defaultValue={choices.peek()[name]}
        onChange={({ currentTarget: field }) =>
          field.reportValidity() && choose({ [name]: field.valueAsNumber })
        }
        onBlur={({ currentTarget: field }) => {
          if (!field.checkValidity()) field.valueAsNumber = choices.peek()[name];
        }}
      />
    </label>
  );
}

function Choices(): JSX.Element {
  const text = runWords.value;
  const { files } = choices.value;
  return (
    <details class="run-choices" open={!result.value}>
      <summary>{text.inputs}</summary>
      {model.isComparison ? (
        <Symbols of={modelCosts.value.value} analyse={(sizes) => costComparisonOf(model.id, sizes, {})} />
      ) : (
        <Symbols />
      )}
      <div class="symbols">
        <NumberField name="seed" />
        {model.isComparison && <NumberField name="rtol" />}
        {model.isComparison && <NumberField name="atol" />}
      </div>
      {files.length ? (
        <div class="drawer-head">
          <strong class="spacer">{files.map(({ name }) => name).join(", ")}</strong>
          <IconButton icon="close" label={text.removeInputs} onClick={() => choose({ files: [] })} />
        </div>
      ) : (
        <p class="muted">
          <button type="button" class="link" onClick={chooseFiles}>
            {text.chooseInputs}
          </button>{" "}
          {text.inputsHint}
        </p>
      )}
    </details>
  );
}

function Start(): JSX.Element {
  const text = runWords.value;
  if (underWay.value) {
    const { done, cancel } = underWay.value;
    return (
      <Working label={done === null ? text.waiting : text.running} share={done || null} onCancel={cancel} />
    );
  }
  return (
    <div class="drawer-head">
      <button type="button" class="primary" onClick={startRun}>
        {result.value ? text.again : model.isComparison ? text.startBoth : text.start}
      </button>
      {result.value && (
        <button type="button" class="quiet" onClick={clearRun}>
          {text.clear}
        </button>
      )}
    </div>
  );
}

export function RunDrawer(): JSX.Element {
  const text = runWords.value;
  const obstacle = running.barred ? text[running.barred] : running.runs[format.value];
  const { run, diff } = result.value ?? {};
  const close = (): void => {
    showRun.value = false;
  };
  return (
    <aside class="drawer narrow" aria-label={text.title}>
      <div class="drawer-head">
        <h2 class="spacer">{text.title}</h2>
        <IconButton icon="close" label={words.value.common.close} onClick={close} />
      </div>
      <div class="drawer-body run">
        {!result.value && <p>{model.isComparison ? text.aboutBoth : text.about}</p>}
        {obstacle ? (
          <p class="run-verdict unsure">{obstacle}</p>
        ) : (
          <>
            <Choices />
            <Start />
          </>
        )}
        {failure.value && <Alert text={failure.value} />}
        {run && <RunReport {...run} />}
        {diff && <DiffReport {...diff} />}
      </div>
    </aside>
  );
}
