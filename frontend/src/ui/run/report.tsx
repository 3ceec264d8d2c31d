/** What one run found. */

import type { JSX } from "preact";
import { grouped } from "../../scene/format";
import type { RunDocument } from "../../source/api-types";
import { valueText } from "../analysis/units";
import { breakable, Section } from "../panel/parts";
import { runWords } from "../text/run";
import { chosenPart, saveCase } from "./actions";
import { noteText, rangeText } from "./figures";
import { ColourChoice, Inputs, Notes, OperatorLink, Refusal, Rows } from "./parts";
import { typeOf } from "./tensor";

const MOST_OPERATORS = 5;

function Verdict({ first_non_finite: first, refused, outputs }: RunDocument): JSX.Element {
  const text = runWords.value;
  const isSound = !first && !refused && !outputs.some(({ nans, infinities }) => nans || infinities);
  return (
    <div role="status">
      {refused && <Refusal title={text.refused} refused={refused} isInView />}
      {first && (
        <div class="run-verdict wrong">
          <strong>{text.firstNonFinite}</strong>
          <OperatorLink {...first} />
          <p>{text.causes[first.cause](first.origin ?? "")}</p>
        </div>
      )}
      {isSound && <p class="run-verdict">{text.sound}</p>}
    </div>
  );
}

export function RunReport(run: RunDocument): JSX.Element {
  const text = runWords.value;
  const { operators, outputs, runtime, seconds } = run;
  const slowest = operators.toSorted((a, b) => (b.seconds ?? 0) - (a.seconds ?? 0)).slice(0, MOST_OPERATORS);
  const wide = operators.flatMap((operator) =>
    operator.tensors.flatMap((tensor) => (tensor?.over_float16 ? [{ operator, tensor }] : [])),
  );
  return (
    <>
      <Verdict {...run} />
      <Notes notes={run.notes} />
      <p class="muted">
        {text.ran(grouped(operators.length), runtime)}
        {seconds !== null && ` · ${text.whole} ${valueText(seconds, "s")}`}
      </p>
      <ColourChoice />
      <Inputs {...run} />
      {outputs.length > 0 && (
        <Section title={text.outputs}>
          <Rows
            rows={outputs.map((output) => [
              <>
                {breakable(output.name)} <span class="muted">{typeOf(output)}</span>
              </>,
              noteText(output),
            ])}
          />
        </Section>
      )}
      {wide.length > 0 && (
        <Section title={text.overflowing(grouped(wide.length))}>
          <Rows
            most={MOST_OPERATORS}
            total={wide.length}
            rows={wide
              .slice(0, MOST_OPERATORS)
              .map(({ operator, tensor }) => [<OperatorLink key="link" {...operator} />, rangeText(tensor)])}
          />
        </Section>
      )}
      {slowest.length > 0 && (
        <Section title={text.slowest}>
          <Rows
            rows={slowest.map((each) => [
              <OperatorLink key="link" {...each} />,
              valueText(each.seconds ?? 0, "s"),
            ])}
          />
        </Section>
      )}
      <Section title={text.bugReport}>
        <button type="button" class="link" onClick={saveCase}>
          {text.saveCase(text.parts[chosenPart.value.kind])}
        </button>
      </Section>
    </>
  );
}
