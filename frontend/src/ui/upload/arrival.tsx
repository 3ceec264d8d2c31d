/** In the viewer: the weights on their way, from this page or from elsewhere. */

import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { bytesText } from "../../scene/format";
import type { Arrival } from "../../source/api-types";
import type { NamedFile } from "../../source/library";
import { arrivalOf, createUpload, declare, type Sending } from "../../source/transfers";
import { Alert } from "../common/chrome";
import { errorText } from "../common/preferences";
import { askForFiles } from "../start/files";
import { uploadWords } from "../text/upload";
import { model, notice, weights } from "../viewer/state";
import { explained, finish, handedOver, type Unsent } from "./send";
import { isRedrawn } from "./strip";

const POLL_MS = 3000;

const sending = signal<(Sending & { stop(): void }) | null>(null);
const arrival = signal<Arrival | null>(null);
const failure = signal<string | null>(null);

async function look(): Promise<void> {
  arrival.value = await arrivalOf(model.id);
  if (weights.peek() !== "arriving" || arrival.value.weights !== "stored") return;
  weights.value = document.body.dataset.weights = "stored";
  failure.value = null;
  isRedrawn.value = arrival.value.redrawn;
  if (!arrival.value.redrawn) notice.value = uploadWords.value.stored;
}

async function send(unsent: Unsent): Promise<void> {
  const control = new AbortController();
  const report = (now: Sending): void => {
    sending.value = { ...now, stop: () => control.abort() };
  };
  report({ sent: unsent.upload.offset, size: unsent.upload.size, isCutOff: false });
  await finish(unsent, control.signal, report).catch((cause) => {
    if (!control.signal.aborted) failure.value = errorText(cause);
  });
  await look().catch(() => {});
  sending.value = null;
}

async function resume(files: NamedFile[]): Promise<void> {
  failure.value = null;
  try {
    const declared = await declare(files, {}).catch(explained);
    await send({ upload: await createUpload({ ...declared, resumes: model.id }), files });
  } catch (cause) {
    failure.value = errorText(cause);
  }
}

export function followArrival(): void {
  const unsent = handedOver.peek();
  handedOver.value = null;
  // A missed look is made up by the next.
  const poll = (): unknown => weights.peek() !== "arriving" || sending.peek() || look().catch(() => {});
  if (unsent) void send(unsent);
  else poll();
  setInterval(() => document.hidden || poll(), POLL_MS);
}

function FromHere({ sent, size, isCutOff, stop }: Sending & { stop(): void }): JSX.Element {
  const text = uploadWords.value;
  const isChecking = sent >= size && !isCutOff;
  const label = isCutOff
    ? text.cutOff
    : isChecking
      ? text.checking
      : text.sending(bytesText(sent), bytesText(size));
  return (
    <div class="arrival-row">
      <span>{label}</span>
      {isChecking ? (
        <progress key="endless" aria-label={label} />
      ) : (
        <progress key="measured" aria-label={label} value={sent / size} />
      )}
      {!isChecking && (
        <button type="button" onClick={stop}>
          {text.stop}
        </button>
      )}
    </div>
  );
}

function FromElsewhere({ received, size, is_own, has_folders }: Arrival): JSX.Element {
  const text = uploadWords.value;
  const label = text.arrived(bytesText(received), bytesText(size));
  return (
    <div class="arrival-row">
      <span>{label}</span>
      <progress aria-label={label} value={received / size} />
      {is_own && (
        <button type="button" class="primary" onClick={() => askForFiles(has_folders, resume)}>
          {has_folders ? text.resumeFolder : text.resume}
        </button>
      )}
    </div>
  );
}

function Redrawn(): JSX.Element {
  const { redrawn, reload } = uploadWords.value;
  return (
    <div class="arrival-row" role="status">
      <span>{redrawn}</span>
      <button type="button" class="primary" onClick={() => location.reload()}>
        {reload}
      </button>
    </div>
  );
}

export function ArrivalNote(): JSX.Element {
  const [here, known] = [sending.value, arrival.value];
  const cause = failure.value ?? known?.failure;
  const isAwaited = !here && known?.weights === "arriving" && !known.failure;
  return (
    <>
      {cause && <Alert text={cause} />}
      {here && <FromHere {...here} />}
      {isAwaited && <FromElsewhere {...known} />}
      {isRedrawn.value && <Redrawn />}
    </>
  );
}
