/** What the panel shows while nothing is selected. */

import type { JSX } from "preact";
import { grouped } from "../../scene/format";
import type { Box, Overview } from "../../source/api-types";
import { graphJsonUrl, originalUrl } from "../../source/library";
import { costFacts } from "../analysis/cost-facts";
import { Findings } from "../analysis/findings";
import { analysis, findings } from "../analysis/state";
import { Symbols } from "../analysis/symbols";
import { formatName } from "../common/formats";
import { words } from "../common/preferences";
import { isShared, team } from "../team/state";
import { change } from "../viewer/change";
import { focus } from "../viewer/edits";
import { model, shown } from "../viewer/state";
import { type Fact, Facts, metadataFacts, NodeLink, Section, TensorType } from "./parts";

const MOST_LISTED = 50;

function Terminals({ title, boxes }: { title: string; boxes: Box[] }): JSX.Element | null {
  if (!boxes.length) return null;
  return (
    <Section title={title}>
      <ul class="terminals">
        {boxes.slice(0, MOST_LISTED).map((box) => (
          <li key={box.id}>
            <NodeLink link={box} />
            {box.tensor && <TensorType tensor={box.tensor} />}
          </li>
        ))}
      </ul>
    </Section>
  );
}

export function ModelPage({ overview }: { overview: Overview }): JSX.Element {
  const { panel } = words.value;
  const { boxes } = overview.scopes[0];
  const operators: Fact = [panel.operators, grouped(overview.ops)];
  const size: Fact[] = analysis.value
    ? costFacts(analysis.value.totals)
    : [[panel.parameters, grouped(overview.params)]];
  const Team = team.value;
  const root = shown.value?.view.root;
  return (
    <>
      <h2 class="unseen">{panel.model}</h2>
      <Findings findings={findings.value} />
      <Section title={panel.model}>
        <Facts
          facts={[
            [panel.format, formatName(overview.format)],
            // A merged graph has the size of neither model.
            ...(model.isComparison ? [] : [operators, ...size]),
            ...metadataFacts(overview.metadata),
          ]}
        />
      </Section>
      {!model.isEmbedded && <Symbols />}
      <Terminals title={panel.inputs} boxes={boxes.filter((box) => box.kind === "input")} />
      <Terminals title={panel.outputs} boxes={boxes.filter((box) => box.kind === "output")} />
      {overview.graphs.length > 1 && (
        <Section title={panel.graphs}>
          <select
            aria-label={panel.graphs}
            value={root}
            onChange={(event) => change(focus(event.currentTarget.value))}
          >
            {overview.graphs.map(({ id, name }) => (
              <option key={id} value={id}>
                {name || id}
              </option>
            ))}
          </select>
        </Section>
      )}
      {Team && <Team.About />}
      {!model.isComparison && !model.isEmbedded && (
        <p class="downloads">
          {!isShared && (
            <a href={originalUrl(model.id)} download>
              {panel.original}
            </a>
          )}
          <a href={graphJsonUrl(model.id)} download={`${model.name}.json`}>
            {panel.graphJson}
          </a>
        </p>
      )}
    </>
  );
}
