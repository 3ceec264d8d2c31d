/** What the panel shows while nothing is selected. */

import type { JSX } from "preact";
import { grouped } from "../../scene/format";
import type { Box, Overview } from "../../source/api-types";
import { graphJsonUrl, originalUrl } from "../../source/library";
import { costFacts, paramsFact } from "../analysis/cost-facts";
import { Findings } from "../analysis/findings";
import { Memory } from "../analysis/memory";
import { analysing, analysis, findings } from "../analysis/state";
import { hasSymbols, Symbols } from "../analysis/symbols";
import { formatTitle } from "../common/formats";
import { words } from "../common/preferences";
import { team } from "../team/loaded";
import { isShared } from "../team/state";
import { checkpointWords } from "../text/checkpoints";
import { change } from "../viewer/change";
import { focus } from "../viewer/edits";
import { model, shown, weights } from "../viewer/state";
import { type Fact, Facts, metadataFacts, NodeLink, Section, TensorType } from "./parts";
import { ProvenanceNote } from "./provenance";

function Terminals({
  title,
  boxes,
  more,
}: {
  title: string;
  boxes: Box[];
  more: number;
}): JSX.Element | null {
  if (!boxes.length) return null;
  return (
    <Section title={title}>
      <ul class="terminals">
        {boxes.map((box) => (
          <li key={box.id}>
            <NodeLink link={box} />
            {box.tensor && <TensorType tensor={box.tensor} />}
          </li>
        ))}
        {more > 0 && <li class="muted">{words.value.scene.more(more)}</li>}
      </ul>
    </Section>
  );
}

export function ModelPage({ overview }: { overview: Overview }): JSX.Element {
  const { panel } = words.value;
  const { inputs, outputs, more_inputs, more_outputs } = overview.terminals;
  const operators: Fact = [panel.operators, grouped(overview.ops)];
  const size: Fact[] = analysis.value
    ? costFacts(analysis.value.totals, ["params", "macs"])
    : [paramsFact(overview)];
  const active = analysis.value?.active_params;
  if (active) size.splice(1, 0, [checkpointWords.value.active, grouped(active)]);
  const isDerived = overview.provenance === "derived";
  const Team = team.value;
  const root = shown.value?.view.root;
  return (
    <>
      <h2 class="unseen">{panel.model}</h2>
      {!model.isComparison && overview.architecture.length > 0 && (
        <Section title={panel.architecture}>
          <ul class="architecture">
            {overview.architecture.map((line) => (
              <li key={line}>{words.value.scene.title(line)}</li>
            ))}
          </ul>
        </Section>
      )}
      <ProvenanceNote />
      {!isDerived && hasSymbols(analysis.value) && (
        <Section title={panel.sizes}>
          <Symbols />
        </Section>
      )}
      <Findings findings={findings.value} />
      <Memory>{isDerived && <Symbols />}</Memory>
      <Section title={panel.model}>
        <div class="figures" aria-busy={!!analysis.value && analysing.value}>
          <Facts
            facts={[
              [panel.format, formatTitle(overview.format_title)],
              // A merged graph has the size of neither model.
              ...(model.isComparison ? [] : [operators, ...size]),
              ...metadataFacts(overview.metadata),
            ]}
          />
        </div>
      </Section>
      <Terminals title={panel.inputs} boxes={inputs} more={more_inputs} />
      <Terminals title={panel.outputs} boxes={outputs} more={more_outputs} />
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
          {!isShared && weights.value === "stored" && (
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
