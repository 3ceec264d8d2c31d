/** The pieces that the panel's pages are made of. */

import type { ComponentChildren, JSX } from "preact";
import { typeText } from "../../scene/format";
import type { Link, Tensor } from "../../source/api-types";
import { words } from "../common/preferences";
import { change } from "../viewer/change";
import { reveal } from "../viewer/edits";
import { labelOf } from "./describe";

export function Section({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <section>
      <h3>{title}</h3>
      {children}
    </section>
  );
}

export type Fact = [name: string, value: ComponentChildren];

/** What a file says of itself or of a node, under the page's words for the labels that the readers give. */
export const metadataFacts = (metadata: [string, string][]): Fact[] =>
  metadata.map(([label, text]) => [words.value.panel.metadata(label), text]);

/** Leaves out facts that have no value. */
export function Facts({ facts }: { facts: Fact[] }): JSX.Element {
  return (
    <dl class="facts">
      {facts
        .filter(([, value]) => value !== undefined && value !== "")
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function NodeLink({ link }: { link: Link }): JSX.Element {
  const [main, aside] = labelOf(link, words.value);
  return (
    <button type="button" class="link" onClick={() => change(reveal({ id: link.id }))}>
      {main} {aside && <span class="muted">{breakable(aside)}</span>}
    </button>
  );
}

export function Links({ links, more }: { links: Link[]; more?: number }): JSX.Element {
  return (
    <ul class="links">
      {links.map((link) => (
        <li key={link.id}>
          <NodeLink link={link} />
        </li>
      ))}
      {more ? <li class="muted">{words.value.scene.more(more)}</li> : null}
    </ul>
  );
}

/** A long shape wraps between its dimensions, and a long name between its levels. */
export const breakable = (text: string): ComponentChildren =>
  text.split(/(?<=[×/])/).flatMap((piece, at) => [piece, <wbr key={at} />]);

export function TensorType({ tensor }: { tensor: Tensor }): JSX.Element {
  const { scene, panel, legend } = words.value;
  const type = typeText(tensor, scene);
  return (
    <span
      class={type ? `type${tensor.inferred ? " inferred" : ""}` : "muted"}
      title={tensor.inferred ? legend.inferredShape : undefined}
    >
      {type ? breakable(type) : panel.undeclared}
      {tensor.preview !== undefined && ` = ${tensor.preview}`}
    </span>
  );
}
