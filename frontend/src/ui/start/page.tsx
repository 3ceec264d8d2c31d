import type { JSX } from "preact";
import { viewerUrl } from "../../source/library";
import { Brand, Preferences } from "../common/chrome";
import { formatName } from "../common/formats";
import { words } from "../common/preferences";
import { DropZone } from "./drop-zone";
import { Library } from "./library";
import { info } from "./opening";

function Examples(): JSX.Element | null {
  const examples = info.value?.examples;
  if (!examples?.length) return null;
  return (
    <section>
      <h2>{words.value.start.examples}</h2>
      <ul class="examples">
        {examples.map(({ id, title, format, description }) => (
          <li key={id} lang="en">
            <a href={viewerUrl(id)}>
              <span class="tag">{formatName(format)}</span>
              <strong>{title}</strong>
              <span class="muted">{description}</span>
            </a>
          </li>
        ))}
      </ul>
    </section>
  );
}

export function StartPage(): JSX.Element {
  const { start } = words.value;
  return (
    <>
      <header class="bar">
        <Brand />
        <span class="spacer" />
        <Preferences />
      </header>
      <main class="start">
        <div>
          <h1>{start.title}</h1>
          <p class="muted">{start.lead}</p>
        </div>
        <DropZone />
        <Examples />
        <Library />
      </main>
    </>
  );
}
