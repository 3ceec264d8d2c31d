/** How far the weights moved, in the drawer of a comparison. */

import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { driftText } from "../../scene/drift";
import type { Movement } from "../../source/api-types";
import { colouring } from "../analysis/state";
import { NodeLink } from "../panel/parts";
import { driftWords } from "../text/drift";
import { colour } from "../viewer/state";
import { driftLeads, showsDrift } from "./shows-drift";

export function Drift({ total, leads, cause, farthest }: Movement): JSX.Element {
  const text = driftWords.value;
  useEffect(() => {
    driftLeads.value = leads;
  }, [leads]);
  const choose = ({ currentTarget: { checked } }: { currentTarget: HTMLInputElement }): void => {
    colour.value = checked === leads ? "" : checked ? "drift" : "edits";
  };
  return (
    <section class="drift">
      <h3>{`${text.moved} ${driftText(total)}`}</h3>
      <p class="muted small">{text.meaning}</p>
      {total.unmeasured > 0 && (
        <p class="muted small">
          {text.unmeasured(total.unmeasured)} <span lang="en">{cause}</span>
        </p>
      )}
      <label>
        <input type="checkbox" checked={showsDrift.value} onChange={choose} /> {text.colour}
      </label>
      <ul class="steps small">
        {colouring.value?.key.map(([label, { fill, line }]) => (
          <li key={label}>
            <span style={{ background: fill, borderColor: line }} />
            {label}
          </li>
        ))}
      </ul>
      {farthest.length > 0 && (
        <details>
          <summary>{text.farthest}</summary>
          <ul class="farthest small">
            {farthest.map(([link, name, drift]) => (
              <li key={name}>
                <NodeLink link={{ id: link.id, kind: "weight", name }} />
                {driftText(drift)}
              </li>
            ))}
          </ul>
        </details>
      )}
    </section>
  );
}
