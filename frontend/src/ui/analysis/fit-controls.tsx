/** The precision to estimate memory at, and the device that it should fit. */

import { type Signal, signal } from "@preact/signals";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { bytesText } from "../../scene/format";
import type { MemoryView } from "../../source/api-types";
import { checkpointWords } from "../text/checkpoints";
import { verdict } from "./fit";

const BITS = [32, 16, 8, 4];
const GIB = 2 ** 30;

export const weightBits = signal(0);
export const cacheBits = signal(0);
const deviceGib = signal("");

function Bits({ label, bits }: { label: string; bits: Signal<number> }): JSX.Element {
  const text = checkpointWords.value;
  return (
    <label>
      {label}
      <select
        value={bits.value}
        onChange={({ currentTarget }) => {
          bits.value = Number(currentTarget.value);
        }}
      >
        {[0, ...BITS].map((each) => (
          <option key={each} value={each}>
            {each ? text.bits(each) : text.asStored}
          </option>
        ))}
      </select>
    </label>
  );
}

export function FitControls({ memory, isPartial }: { memory: MemoryView; isPartial: boolean }): JSX.Element {
  const text = checkpointWords.value;
  const room = Math.round(Number(deviceGib.value) * GIB);
  const [kind, bytes] = verdict(memory, isPartial, room);
  const isQuantized = [weightBits.value, cacheBits.value].some((bits) => bits > 0 && bits < 16);
  const answer = useRef<HTMLParagraphElement>(null);
  // In a low window the fields are the last thing in view, and their answer would appear below it.
  const showAnswer = (): void => {
    requestAnimationFrame(() => answer.current?.scrollIntoView({ block: "nearest" }));
  };
  return (
    <>
      <div class="fit" onInput={showAnswer}>
        <Bits label={text.weights} bits={weightBits} />
        {memory.kv_cache_bits ? <Bits label={text.cache} bits={cacheBits} /> : null}
        <label>
          {text.device}
          <input
            type="number"
            min={0}
            step="any"
            placeholder="GiB"
            aria-label={text.deviceLabel}
            value={deviceGib.value}
            onInput={({ currentTarget }) => {
              deviceGib.value = currentTarget.value;
            }}
          />
        </label>
      </div>
      {room > 0 && (
        <p ref={answer} role="status" class={`verdict ${kind}`}>
          {text.verdicts[kind](bytesText(bytes))}
        </p>
      )}
      {isQuantized && <p class="muted">{text.withoutScales}</p>}
    </>
  );
}
