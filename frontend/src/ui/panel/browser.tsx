/** Below the search box: the tree or the hits, and the details. */

import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { TensorDetails } from "../../source/api-types";
import { focusGraph } from "../canvas/graph";
import { Alert } from "../common/chrome";
import { remembered, words } from "../common/preferences";
import { Measured } from "../run/tensor";
import { details } from "../viewer/answers";
import { query, store } from "../viewer/state";
import { ModelPage } from "./model-page";
import { NodePage } from "./node-page";
import { breakable, Facts, Links, NodeLink, TensorType } from "./parts";
import { Results } from "./search";
import { Tree } from "./tree";

/** The list's share of the window's height, in percent. */
const divide = remembered("divide", 34);

function Divider(): JSX.Element {
  const setTo = (percent: number): void => {
    divide.value = Math.round(Math.max(8, Math.min(80, percent)));
  };
  const drag = (event: PointerEvent): void => {
    const handle = event.currentTarget as HTMLElement;
    if (event.type === "pointerdown") handle.setPointerCapture(event.pointerId);
    if (!handle.hasPointerCapture(event.pointerId)) return;
    const top = handle.previousElementSibling?.getBoundingClientRect().top ?? 0;
    setTo((100 * (event.clientY - top)) / innerHeight);
  };
  const press = (event: KeyboardEvent): void => {
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    event.preventDefault();
    setTo(divide.value + (event.key === "ArrowDown" ? 4 : -4));
  };
  return (
    <hr
      class="divider"
      tabIndex={0}
      aria-label={words.value.panel.resize}
      aria-valuenow={divide.value}
      onPointerDown={drag}
      onPointerMove={drag}
      onKeyDown={press}
    />
  );
}

function TensorPage({ tensor, producer, consumers, more_consumers }: TensorDetails): JSX.Element {
  const { panel, kinds } = words.value;
  return (
    <>
      <div class="page-head">
        <div>
          <span class="tag">{kinds.tensor}</span>
        </div>
        <h2>{breakable(tensor.name || panel.unnamed)}</h2>
      </div>
      <Facts
        facts={[
          [panel.type, <TensorType key="type" tensor={tensor} />],
          [panel.producer, producer ? <NodeLink link={producer} /> : undefined],
          [panel.consumers, <Links key="consumers" links={consumers} more={more_consumers} />],
        ]}
      />
      <Measured tensor={tensor} />
    </>
  );
}

function Page(): JSX.Element | null {
  const { value, error, pending, retry } = details.value;
  if (error) return <Alert text={error} onRetry={retry} />;
  if (value?.node) return <NodePage node={value.node} />;
  if (!value) return store.value && !pending ? <ModelPage overview={store.value.overview} /> : null;
  const more = value.total - value.tensors.length;
  return (
    <>
      {value.tensors.map((each) => (
        <TensorPage key={each.tensor.key} {...each} />
      ))}
      {more > 0 && <p class="muted">{words.value.scene.more(more)}</p>}
    </>
  );
}

export function Browser(): JSX.Element {
  const { panel } = words.value;
  const { value, pending } = details.value;
  const page = useRef<HTMLElement>(null);
  const subject = value?.node?.box.id ?? value?.tensors?.[0]?.tensor.key;
  useLayoutEffect(() => {
    page.current?.scrollTo(0, 0);
    // A link that was followed has gone with its page, and taken the focus along.
    if (subject && document.activeElement === document.body) focusGraph();
  }, [subject]);
  return (
    <>
      <div class="browse" style={{ height: `${divide.value}vh` }}>
        {query.value.text.trim() ? <Results /> : <Tree />}
      </div>
      <Divider />
      <section
        ref={page}
        class="page"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
        tabIndex={0}
        aria-label={panel.details}
        aria-busy={pending}
        data-node={value?.node?.box.id}
      >
        <Page />
      </section>
    </>
  );
}
