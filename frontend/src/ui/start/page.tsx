import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { compareUrl, viewerUrl } from "../../source/library";
import { visitor } from "../../source/visitor";
import { TopBar } from "../account/top-bar";
import { formatName } from "../common/formats";
import { words } from "../common/preferences";
import { hasSide, Library } from "../library/library";
import { listing } from "../library/state";
import { libraryWords } from "../text/library";
import { DropZone } from "./drop-zone";
import { fail, info } from "./opening";

function Examples(): JSX.Element | null {
  const examples = info.value?.examples;
  if (!examples?.length) return null;
  return (
    <section>
      <h2>{words.value.start.examples}</h2>
      <ul class="examples">
        {examples.map(libraryWords.value.example).map(({ id, before, title, format, description }) => (
          <li key={id}>
            <a href={before ? compareUrl(before, id) : viewerUrl(id)}>
              <strong>{title}</strong>
              <span class="tag">{formatName(format)}</span>
              <span class="muted">{description}</span>
            </a>
          </li>
        ))}
      </ul>
    </section>
  );
}

/** Decided once, so that nothing changes places during a search or an upload. */
function OwnModelsOrExamplesFirst(): JSX.Element | null {
  const list = listing.value;
  const hadModels = useMemo(() => !!list?.total, [!list]);
  if (!list) return null;
  return (
    <>
      {!hadModels && <Examples />}
      <Library />
      {hadModels && <Examples />}
    </>
  );
}

export function StartPage(): JSX.Element {
  const { start } = words.value;
  return (
    <>
      <TopBar onError={fail} />
      {visitor.hasAccounts ? (
        <main class="start wide team">
          <h1 class="unseen">Opscope</h1>
          <DropZone />
          <Library />
          <Examples />
        </main>
      ) : (
        <main class={`start${hasSide() ? " wide" : ""}`}>
          <div>
            <h1>{start.title}</h1>
            <p class="muted">{start.lead}</p>
          </div>
          <DropZone />
          <OwnModelsOrExamplesFirst />
        </main>
      )}
    </>
  );
}
