/** What the reports of a run and of a numerical diff share. */

import type { ComponentChildren, JSX } from "preact";
import type { RunDiff, RunDocument, RunRefusal } from "../../source/api-types";
import { words } from "../common/preferences";
import { breakable, NodeLink, Section } from "../panel/parts";
import { runWords } from "../text/run";
import { colour } from "../viewer/state";
import { runMeasures } from "./result";
import { typeOf } from "./tensor";

const MOST_ROWS = 12;

export const OperatorLink = (props: { id: string; name: string; op: string }): JSX.Element => (
  <NodeLink link={{ id: props.id, kind: "op", name: props.name, op: props.op }} />
);

/** Each row has a subject and its figure. */
export function Rows(props: {
  rows: ComponentChildren[][];
  total?: number;
  most?: number;
  current?: number;
}): JSX.Element {
  const { rows, total = rows.length, most = MOST_ROWS, current } = props;
  return (
    <ul class="run-rows">
      {rows.slice(0, most).map(([subject, figure], at) => (
        <li key={at} aria-current={at === current || undefined}>
          <span>{subject}</span>
          <span>{figure}</span>
        </li>
      ))}
      {total > most && <li class="muted">{words.value.scene.more(total - most)}</li>}
    </ul>
  );
}

/** `isInView` is false for an operator of a comparison's first model, whose ids the picture does not have. */
export function Refusal(props: { title: string; refused: RunRefusal; isInView: boolean }): JSX.Element {
  const { id, name, op, message } = props.refused;
  return (
    <div class="run-verdict wrong">
      <strong>{props.title}</strong>
      {id && (props.isInView ? <OperatorLink id={id} name={name ?? ""} op={op ?? ""} /> : `${op} ${name}`)}
      <p lang="en">{message}</p>
    </div>
  );
}

export function ColourChoice(): JSX.Element {
  return (
    <fieldset class="run-colours" aria-label={runWords.value.colourBy}>
      {runMeasures.value.map(([name, { label }]) => (
        <button
          key={name}
          type="button"
          class="quiet"
          aria-pressed={colour.value === name}
          onClick={() => {
            colour.value = colour.value === name ? "" : name;
          }}
        >
          {label}
        </button>
      ))}
    </fieldset>
  );
}

export function Notes({ notes }: { notes: string[] }): JSX.Element {
  return (
    <>
      {notes.map((note) => (
        <p key={note} class="muted" lang="en">
          {note}
        </p>
      ))}
    </>
  );
}

export function Inputs({ inputs, seed, dims, guessed_dims }: RunDocument | RunDiff): JSX.Element {
  const text = runWords.value;
  const rows = inputs.map((input) => [
    <>
      {breakable(input.name)} <span class="muted">{typeOf(input)}</span>
    </>,
    input.made ? (
      <>
        {text.fromSeed(seed)} <span lang="en">{input.made}</span>
      </>
    ) : (
      text.given
    ),
  ]);
  return (
    <Section title={text.inputs}>
      <Rows rows={rows} />
      {guessed_dims.length > 0 && (
        <p class="muted">{text.guessed(guessed_dims.map((name) => `${name} = ${dims[name]}`).join(", "))}</p>
      )}
    </Section>
  );
}
