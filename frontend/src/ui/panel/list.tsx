/** A long list of equal rows that renders only those in sight, and is one stop for the Tab key. */

import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useWidth } from "../common/width";

interface ListProps {
  role: "tree" | "listbox";
  label: string;
  count: number;
  rowHeight: number;
  /** The row that the keyboard is on, or -1. */
  active: number;
  /** `place` goes on the row's element. */
  row(index: number, place: { id: string; style: Record<string, string> }, width: number): JSX.Element;
  onMove(index: number): void;
  onKey?(event: KeyboardEvent): void;
}

const SPARE_ROWS = 8;

export function List({ role, label, count, rowHeight, active, row, onMove, onKey }: ListProps): JSX.Element {
  const list = useRef<HTMLDivElement>(null);
  const [scrolled, width] = [useSignal(0), useWidth(list)];
  useLayoutEffect(() => {
    const element = list.current;
    if (!element || active < 0) return;
    const top = active * rowHeight;
    element.scrollTop = Math.min(top, Math.max(element.scrollTop, top + rowHeight - element.clientHeight));
  }, [active, rowHeight]);

  const perWindow = Math.ceil(innerHeight / rowHeight);
  const first = Math.max(0, Math.min(Math.floor(scrolled.value / rowHeight), count - perWindow) - SPARE_ROWS);
  const inSight = Array.from(
    { length: Math.min(count - first, perWindow + 2 * SPARE_ROWS) },
    (_, at) => first + at,
  );
  if (active >= 0 && !inSight.includes(active)) inSight.push(active);

  const press = (event: KeyboardEvent): void => {
    const page = Math.floor((list.current?.clientHeight ?? 0) / rowHeight);
    const moves = new Map([
      ["ArrowDown", active + 1],
      ["ArrowUp", active - 1],
      ["PageDown", active + page],
      ["PageUp", active - page],
      ["Home", 0],
      ["End", count - 1],
    ]);
    const next = moves.get(event.key);
    if (next === undefined) {
      onKey?.(event);
      return;
    }
    event.preventDefault();
    onMove(Math.max(0, Math.min(count - 1, next)));
  };
  const behaviour = {
    role,
    tabIndex: 0,
    "aria-label": label,
    "aria-activedescendant": active < 0 ? undefined : `${role}-${active}`,
    onKeyDown: press,
    onScroll: (): void => {
      scrolled.value = list.current?.scrollTop ?? 0;
    },
  };
  return (
    <div ref={list} class="list" {...(behaviour as object)}>
      <div role="presentation" style={{ height: `${count * rowHeight}px` }}>
        {inSight.map((index) =>
          row(
            index,
            {
              id: `${role}-${index}`,
              style: { top: `${index * rowHeight}px`, height: `${rowHeight}px` },
            },
            width,
          ),
        )}
      </div>
    </div>
  );
}
