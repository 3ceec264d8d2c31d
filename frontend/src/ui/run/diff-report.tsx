/** What a numerical diff found. */

import type { JSX } from "preact";
import { grouped } from "../../scene/format";
import type { RunDiff, RunOutput } from "../../source/api-types";
import { IconButton } from "../common/icon";
import { breakable, Section } from "../panel/parts";
import { runWords } from "../text/run";
import { currentCulprit, stepThroughCulprits } from "./actions";
import { ErrorPlot, errorText } from "./error-plot";
import { ColourChoice, Inputs, Notes, OperatorLink, Refusal, Rows } from "./parts";

const FEW_CULPRITS = 10;

function outputText({ name_a, name_b, error, fault, agrees }: RunOutput): string {
  const { unpaired, faults } = runWords.value;
  if (name_a === null || name_b === null) return unpaired;
  return fault ? faults[fault] : `${errorText(error)} ${agrees === null ? "?" : agrees ? "✓" : "✗"}`;
}

function Culprits({ culprits }: RunDiff): JSX.Element {
  const text = runWords.value;
  const most = Math.max(FEW_CULPRITS, currentCulprit.value + 2);
  const rows = culprits
    .slice(0, most)
    .map(({ id_b, name, op, fault, added_error }) => [
      <OperatorLink key="link" id={id_b} name={name} op={op} />,
      fault ? text.faults[fault] : errorText(added_error),
    ]);
  return (
    <section aria-label={text.culprits}>
      <div class="drawer-head">
        <h3 class="spacer">{text.culprits}</h3>
        <IconButton
          icon="upstream"
          label={text.previous}
          hint="Shift+N"
          onClick={() => stepThroughCulprits(-1)}
        />
        <IconButton icon="downstream" label={text.next} hint="N" onClick={() => stepThroughCulprits(1)} />
      </div>
      <Rows rows={rows} total={culprits.length} most={most} current={currentCulprit.value} />
    </section>
  );
}

export function DiffReport(diff: RunDiff): JSX.Element {
  const text = runWords.value;
  const { verdict, refused, a, b } = diff;
  const outputs = diff.outputs.toSorted((x, y) => Number(x.agrees === true) - Number(y.agrees === true));
  return (
    <>
      <div
        role="status"
        class={`run-verdict ${{ same: "", different: "wrong", unknown: "unsure" }[verdict]}`}
      >
        <strong>{text.verdicts[verdict]}</strong>
        <p>{text.paired(grouped(a.paired), grouped(a.tensors), grouped(b.paired), grouped(b.tensors))}</p>
      </div>
      {refused && (
        <Refusal title={text.refusedSide[refused.model]} refused={refused} isInView={refused.model === "b"} />
      )}
      <Notes notes={diff.notes} />
      <ColourChoice />
      <ErrorPlot steps={diff.steps} />
      {diff.culprits.length > 0 && <Culprits {...diff} />}
      <Section title={text.outputs}>
        <Rows rows={outputs.map((each) => [breakable(each.name_b ?? each.name_a ?? ""), outputText(each)])} />
      </Section>
      <Inputs {...diff} />
    </>
  );
}
