/** The details of an operator, input, output, weight or scope. */

import type { JSX } from "preact";
import { driftText } from "../../scene/drift";
import { detailOf, grouped, nameOf } from "../../scene/format";
import type { Box, Details, Operand } from "../../source/api-types";
import { costFacts, paramsFact } from "../analysis/cost-facts";
import { Findings } from "../analysis/findings";
import { dataMeasures } from "../analysis/own-data";
import { WeightValues } from "../analysis/weight";
import { words } from "../common/preferences";
import { Differences } from "../compare/differences";
import { Measured } from "../run/tensor";
import { team } from "../team/loaded";
import { driftWords } from "../text/drift";

import { COMMANDS } from "../viewer/commands";
import { CommandButton } from "../viewer/menu";
import { model, store } from "../viewer/state";
import { kindText } from "./describe";
import { Documentation } from "./documentation";
import { breakable, type Fact, Facts, Links, metadataFacts, Section, TensorType } from "./parts";
import { Variety } from "./variety";

function valueText(value: unknown): string {
  if (typeof value === "string") return value || '""';
  if (Array.isArray(value)) return `[${value.map(valueText).join(", ")}]`;
  if (value === null || typeof value !== "object") return String(value);
  return `{${Object.entries(value)
    .map(([key, inner]) => `${key}: ${valueText(inner)}`)
    .join(", ")}}`;
}

function blockFacts({ facts = {} }: Box): Fact[] {
  const { blockFacts: labels, holdsTrue } = words.value.panel;
  return Object.entries(labels).map(([name, label]) => {
    const fact = facts[name];
    return [label, typeof fact === "boolean" ? holdsTrue(fact) : fact];
  });
}

function Operands({ title, operands }: { title: string; operands: Operand[] }): JSX.Element | null {
  if (!operands.length) return null;
  return (
    <Section title={title}>
      <ul class="operands">
        {operands.map(({ slot, tensor, ends, more_ends, control, stored }) => (
          <li key={`${slot} ${tensor.key}`}>
            <span class="slot">{slot || (control && words.value.panel.control)}</span>
            <div>
              {!control && <TensorType tensor={tensor} />}
              {!control && tensor.name !== ends[0]?.name && <div class="muted">{breakable(tensor.name)}</div>}
              <Links links={ends} more={more_ends} />
              <Measured tensor={tensor} />
              {stored && !model.isComparison && !model.isEmbedded && (
                <WeightValues key={stored} node={stored} />
              )}
            </div>
          </li>
        ))}
      </ul>
    </Section>
  );
}

export function NodePage({ node }: { node: Details }): JSX.Element {
  const { panel, scene } = words.value;
  const { box, attributes, calls, op_counts } = node;
  const count = (value?: number): string | undefined => (value ? grouped(value) : undefined);
  const size: Fact[] = box.costs ? costFacts(box.costs) : [paramsFact(box)];
  const actions = ["openBelow", "focus", "traceUp", "traceDown", "traceBetween", "comment"] as const;
  const Team = team.value;
  return (
    <>
      <div class="page-head">
        <div>
          <span class="tag">{kindText(box, words.value)}</span>
          {box.change && <span class="tag change">{words.value.compare.changes[box.change]}</span>}
          <span class="spacer" />
          {actions
            .filter((name) => COMMANDS[name].action())
            .map((name) => (
              <CommandButton key={name} name={name} />
            ))}
        </div>
        <h2>{box.op || nameOf(box, scene) || panel.unnamed}</h2>
        <p class="muted">{box.op ? breakable(box.name) : detailOf(box, scene)}</p>
      </div>
      {Team && <Team.NodeComments key={box.id} box={box} />}
      <Findings findings={node.findings ?? []} />
      <Differences differences={node.differences ?? []} />
      {node.variety && <Variety variety={node.variety} isMember={!!box.variant} />}
      <Facts
        facts={[
          ...blockFacts(box),
          [panel.members, count(box.members)],
          [panel.resolution, box.resolution?.join("×")],
          [panel.operators, count(box.ops)],
          [panel.hidden, count(box.hidden)],
          ...size,
          [driftWords.value.moved, box.drift && driftText(box.drift)],
          ...[...dataMeasures.value.values()].map(({ label, of, text }): Fact => {
            const value = of(box);
            return [label, value === null ? undefined : text(value)];
          }),
          [panel.declaredIn, node.path.join(" / ")],
          ...metadataFacts(node.metadata),
        ]}
      />
      {attributes.length > 0 && (
        <Section title={panel.attributes}>
          <Facts
            facts={attributes.map(([name, value]) => [name, <code key={name}>{valueText(value)}</code>])}
          />
        </Section>
      )}
      {calls.length > 0 && (
        <Section title={panel.calls}>
          <Links links={calls} />
        </Section>
      )}
      <Operands title={panel.inputs} operands={node.inputs} />
      <Operands title={panel.outputs} operands={node.outputs} />
      {node.more_operands ? <p class="muted">{scene.more(node.more_operands)}</p> : null}
      {op_counts.length > 0 && (
        <Section title={panel.holds}>
          <ul class="chips">
            {op_counts.map(([op, times]) => (
              <li key={op}>
                {op} <span class="muted">{count(times)}</span>
              </li>
            ))}
          </ul>
        </Section>
      )}
      {box.kind === "op" && store.value?.overview.has_documentation && (
        <Documentation key={box.id} id={box.id} />
      )}
    </>
  );
}
