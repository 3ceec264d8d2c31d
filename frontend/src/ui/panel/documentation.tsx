import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { OperatorDoc } from "../../source/api-types";
import { Alert } from "../common/chrome";
import { errorText, words } from "../common/preferences";
import { isPassing } from "../viewer/answers";
import { store } from "../viewer/state";
import { Facts, Section } from "./parts";

/** Just enough Markdown for operator descriptions: fenced and inline code. The rest stays as written. */
function Prose({ text }: { text: string }): JSX.Element {
  const inline = (paragraph: string) =>
    paragraph.split("`").map((part, at) => (at % 2 ? <code key={part}>{part}</code> : part));
  const blocks = text
    .split(/```\w*/)
    .flatMap((part, at) =>
      at % 2 ? (
        <pre key={part}>{part.replace(/^\n/, "")}</pre>
      ) : (
        part.split(/\n\s*\n|\n(?=\s*[*-] )/).map((each) => <p key={each}>{inline(each)}</p>)
      ),
    );
  return <div class="prose">{blocks}</div>;
}

/** Fetched only when it is unfolded. */
export function Documentation({ id }: { id: string }): JSX.Element {
  const { panel } = words.value;
  const doc = useSignal<OperatorDoc | { error: string; passing: boolean } | null>(null);
  const load = async (): Promise<void> => {
    if (!fold.current?.open || (doc.value && "title" in doc.value)) return;
    const failed = (cause: unknown) => ({ error: errorText(cause), passing: isPassing(cause) });
    doc.value = (await store.value?.source.documentation(id).catch(failed)) ?? null;
  };
  const found = doc.value;
  const fold = useRef<HTMLDetailsElement>(null);
  // It is the last part of the panel, so its text would otherwise arrive out of sight.
  useEffect(() => {
    if (found) fold.current?.scrollIntoView({ block: "nearest" });
  }, [found]);
  return (
    <details ref={fold} onToggle={load}>
      <summary>{panel.documentation}</summary>
      {found &&
        "error" in found &&
        (found.passing ? <Alert text={found.error} onRetry={load} /> : <p class="muted">{found.error}</p>)}
      {found && "title" in found && (
        <div class="documentation" lang="en">
          <strong>{found.title}</strong>
          <Prose text={found.text} />
          {(["attributes", "inputs", "outputs"] as const)
            .filter((part) => found[part].length)
            .map((part) => (
              <Section key={part} title={panel[part]}>
                <Facts facts={found[part]} />
              </Section>
            ))}
        </div>
      )}
    </details>
  );
}
