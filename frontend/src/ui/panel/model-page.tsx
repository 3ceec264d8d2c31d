/** What the panel shows while nothing is selected. */

import type { JSX } from "preact";
import type { Box, FindingView, Overview } from "../../source/api-types";
import { graphJsonUrl, originalUrl } from "../../source/library";
import { formatName } from "../common/formats";
import { language, words } from "../common/preferences";
import { change } from "../viewer/change";
import { focus, reveal } from "../viewer/edits";
import { model, shown } from "../viewer/state";
import { Facts, NodeLink, Section, TensorType } from "./parts";

const MOST_LISTED = 50;

function Findings({ findings }: { findings: FindingView[] }): JSX.Element | null {
  if (!findings.length) return null;
  const { panel, scene } = words.value;
  return (
    <Section title={panel.findings}>
      <ul class="findings">
        {findings.slice(0, MOST_LISTED).map(({ message, severity, node }) => (
          <li key={`${message} ${node}`} class={severity}>
            <span lang="en">{message}</span>{" "}
            {node && (
              <button type="button" class="link" onClick={() => change(reveal({ id: node }))}>
                {panel.showNode}
              </button>
            )}
          </li>
        ))}
      </ul>
      {findings.length > MOST_LISTED && <p class="muted">{scene.more(findings.length - MOST_LISTED)}</p>}
    </Section>
  );
}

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
  const root = shown.value?.view.root;
  return (
    <>
      <h2 class="unseen">{panel.model}</h2>
      <Findings findings={overview.findings} />
      <Section title={panel.model}>
        <Facts
          facts={[
            [panel.format, formatName(overview.format)],
            [panel.operators, overview.ops.toLocaleString(language.value)],
            [panel.parameters, overview.params.toLocaleString(language.value)],
            ...overview.metadata,
          ]}
        />
      </Section>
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
      <p class="downloads">
        <a href={originalUrl(model.id)} download>
          {panel.original}
        </a>
        <a href={graphJsonUrl(model.id)} download={`${model.name}.json`}>
          {panel.graphJson}
        </a>
      </p>
    </>
  );
}
