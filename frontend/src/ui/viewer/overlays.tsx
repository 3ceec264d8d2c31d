/** What floats over the canvas: tools, messages and the context menu. */

import { useSignal, useSignalEffect } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { useEffect } from "preact/hooks";
import { nameOf } from "../../scene/format";
import { watchProgress } from "../../source/library";
import { Alert, Working } from "../common/chrome";
import { IconButton } from "../common/icon";
import { Menu } from "../common/menu";
import { words } from "../common/preferences";
import { askAgain, asked, marks } from "./answers";
import { cancelChanges, retryAnalysis } from "./change";
import { CommandButton, CommandItems } from "./menu";
import {
  analysisFailure,
  busy,
  contextMenu,
  error,
  failedAttempt,
  model,
  notice,
  pathStart,
  shown,
  store,
  trace,
} from "./state";

const NOTICE_MS = 2500;
const READING_MS_PER_CHARACTER = 70;
/** Work that ends sooner than this shows no progress. */
const PATIENCE_MS = 350;

export function Tools(): JSX.Element {
  const groups = [
    ["zoomIn", "zoomOut", "fit"],
    ["openLevel", "closeLevel", "firstView"],
    ["legend", "fullScreen"],
  ] as const;
  return (
    <section class="tools" aria-label={words.value.viewer.tools}>
      {groups.map((names) => (
        <div key={names[0]} class="card">
          {names.map((name) => (
            <CommandButton key={name} name={name} />
          ))}
        </div>
      ))}
    </section>
  );
}

export function ContextMenu(): JSX.Element | null {
  if (!contextMenu.value) return null;
  const close = (): void => {
    contextMenu.value = null;
  };
  return (
    <Menu label={words.value.viewer.actions} at={contextMenu.value} onClose={close}>
      <CommandItems names={["toggle", "openBelow", "closeBelow", "focus", "unfocus"]} />
      <CommandItems names={["previousMember", "nextMember", "unroll"]} />
      <CommandItems names={["traceUp", "traceDown", "traceBetween"]} />
      <CommandItems names={["comment"]} />
      <CommandItems names={["fit", "firstView", "copyLink"]} />
    </Menu>
  );
}

interface MessageProps {
  children: ComponentChildren;
  onRetry?(): void;
  onClose?(): void;
}

function Message({ children, onRetry, onClose }: MessageProps): JSX.Element {
  return (
    <div class="message card">
      <p role="status">{children}</p>
      {onRetry && (
        <button type="button" onClick={onRetry}>
          {words.value.common.retry}
        </button>
      )}
      {onClose && <IconButton icon="close" label={words.value.common.close} onClick={onClose} />}
    </div>
  );
}

function Progress(): JSX.Element | null {
  const [late, share] = [useSignal(false), useSignal<number | null>(null)];
  const first = !shown.value;
  useEffect(() => {
    const timer = setTimeout(() => {
      late.value = true;
    }, PATIENCE_MS);
    const stopWatching =
      first && !model.isEmbedded
        ? watchProgress(model.id, ({ done }) => {
            share.value = done;
          })
        : null;
    return () => {
      clearTimeout(timer);
      stopWatching?.();
    };
  }, [first]);
  if (!late.value) return null;
  const { common, viewer } = words.value;
  return (
    <div class="message card">
      {first ? (
        <Working label={common.reading(model.name)} share={share.value} />
      ) : (
        <Working label={viewer.working} share={null} onCancel={cancelChanges} />
      )}
    </div>
  );
}

const traceEnds = asked(() => {
  const [source, traced] = [store.value?.source, trace.value];
  if (!source || !traced) return null;
  const ids = traced.to ? [traced.id, traced.to] : [traced.id];
  return async (signal) => {
    const ends = await Promise.all(ids.map((id) => source.details({ id }, signal)));
    return ends.map(({ box }) => nameOf(box, words.peek().scene) || box.op).join(" · ");
  };
});

function TraceMessage(): JSX.Element | null {
  const { viewer } = words.value;
  const stop = (): void => {
    pathStart.value = null;
    trace.value = null;
  };
  if (pathStart.value) return <Message onClose={stop}>{viewer.pickEnd}</Message>;
  if (!trace.value) return null;
  if (marks.value.error) return <Alert text={marks.value.error} onRetry={marks.value.retry} onClose={stop} />;
  const found = marks.value.value;
  return (
    <Message onClose={stop}>
      {viewer.tracing[trace.value.direction]} <strong>{traceEnds.value.value}</strong>{" "}
      {found?.kind === "trace" && <span class="tag">{viewer.nodes(found.total)}</span>}
    </Message>
  );
}

function AnalysisMessage(): JSX.Element | null {
  const dismissed = useSignal(false);
  if (!analysisFailure.value || dismissed.value) return null;
  const dismiss = (): void => {
    dismissed.value = true;
  };
  return (
    <Message onClose={dismiss} onRetry={retryAnalysis}>
      {words.value.costs.failed(analysisFailure.value)}
    </Message>
  );
}

export function Messages(): JSX.Element {
  useSignalEffect(() => {
    if (!notice.value) return;
    const timer = setTimeout(
      () => {
        notice.value = null;
      },
      Math.max(NOTICE_MS, notice.value.length * READING_MS_PER_CHARACTER),
    );
    return () => clearTimeout(timer);
  });
  const dismiss = (): void => {
    error.value = null;
  };
  const failed = failedAttempt.value;
  const retry = (): void => {
    dismiss();
    failed?.retry();
    askAgain();
  };
  return (
    <div class="messages">
      {error.value && (
        <Alert
          text={error.value}
          onRetry={failed?.error === error.value ? retry : undefined}
          onClose={shown.value ? dismiss : undefined}
        />
      )}
      {busy.value && <Progress />}
      <TraceMessage />
      <AnalysisMessage key={analysisFailure.value} />
      {notice.value && <Message>{notice.value}</Message>}
      {shown.value?.picture.scene.boxes.length === 0 && <Message>{words.value.viewer.emptyGraph}</Message>}
    </div>
  );
}
