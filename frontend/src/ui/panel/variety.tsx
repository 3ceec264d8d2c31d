/** How the members of a repeat differ. */

import type { JSX } from "preact";
import { variantSwatch } from "../../paint/pattern";
import { THEMES } from "../../paint/theme";
import { grouped } from "../../scene/format";
import type { DepartureView, VariantView, VarietyView } from "../../source/api-types";
import { words } from "../common/preferences";
import { breakable, Links, NodeLink, Section } from "./parts";

function Departure({ kind, what, where, value, usual, nodes }: DepartureView): JSX.Element {
  const { variety, scene } = words.value;
  const [own, other] = [scene.title(value), scene.title(usual)];
  const sentences: Partial<Record<DepartureView["kind"], string>> = {
    added: variety.added(own),
    removed: variety.removed(other),
    index: variety.index(own),
  };
  return (
    <li>
      {what && <b>{what} </b>}
      {where && <span class="muted">{breakable(where)}</span>}
      <div>{sentences[kind] ?? variety.instead(own, other)}</div>
      {nodes.length > 0 && <Links links={nodes} />}
    </li>
  );
}

const Departures = ({ departures }: { departures: DepartureView[] }): JSX.Element => (
  <ul class="departures">
    {departures.map((departure, at) => (
      <Departure key={at} {...departure} />
    ))}
  </ul>
);

function Variant({ number, label, count, members, departures }: VariantView): JSX.Element {
  const { scene } = words.value;
  return (
    <li style={{ borderColor: variantSwatch(THEMES.light, number).line }}>
      <b>
        {grouped(count)} × {scene.title(label)}
      </b>
      <div class="members">
        {members.map((link) => (
          <NodeLink key={link.id} link={link} />
        ))}
        {count > members.length && <span class="muted">{scene.more(count - members.length)}</span>}
      </div>
      <Departures departures={departures} />
    </li>
  );
}

export function Variety({ variety, isMember }: { variety: VarietyView; isMember: boolean }): JSX.Element {
  const { scene, variety: text } = words.value;
  return (
    <Section title={isMember ? text.ofMember : text.ofRepeat}>
      <ul class="variants">
        {variety.variants.map((variant) => (
          <Variant key={variant.number} {...variant} />
        ))}
      </ul>
      {variety.more_variants > 0 && <p class="muted">{scene.more(variety.more_variants)}</p>}
      <Departures departures={variety.indices} />
      {variety.uncompared.length > 0 && <p>{text.uncompared(variety.uncompared.join(", "))}</p>}
    </Section>
  );
}
