/** Menus that work by keyboard. */

import { useSignal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Point } from "../../scene/hit";
import { Icon } from "./icon";

interface ItemProps {
  label: string;
  hint?: string;
  checked?: boolean;
  onClick(): void;
}

export function MenuItem({ label, hint, checked, onClick }: ItemProps): JSX.Element {
  const role =
    checked === undefined
      ? ({ role: "menuitem" } as const)
      : ({ role: "menuitemcheckbox", "aria-checked": checked } as const);
  return (
    <button type="button" tabIndex={-1} onClick={onClick} {...role}>
      <span class="tick">{checked && <Icon name="check" />}</span>
      <span class="spacer">{label}</span>
      <span class="muted">{hint}</span>
    </button>
  );
}

interface MenuProps {
  label: string;
  /** Inside its parent; without it the menu hangs from the parent's lower edge. */
  at?: Point;
  onClose(): void;
  children: ComponentChildren;
}

export function Menu({ label, at, onClose, children }: MenuProps): JSX.Element {
  const menu = useRef<HTMLDivElement>(null);
  const opener = useRef<HTMLElement | null>(null);
  const giveFocusBack = (): void => opener.current?.focus({ preventScroll: true });
  useLayoutEffect(() => {
    const element = menu.current;
    if (!element) return;
    opener.current = document.activeElement as HTMLElement | null;
    const { right, bottom, top, height } = element.getBoundingClientRect();
    const overhang = Math.max(0, bottom + 8 - innerHeight);
    // Above its button rather than over it, where a double click would choose an item.
    const above = height + (element.parentElement?.offsetHeight ?? 0);
    const up = overhang && !at && above <= top ? above : overhang;
    element.style.translate = `${Math.min(0, document.documentElement.clientWidth - 8 - right)}px ${-up}px`;
    element.focus();
    const dismiss = ({ target }: Event): void => {
      if (!(at ? element : element.parentElement)?.contains(target as Node)) onClose();
    };
    addEventListener("pointerdown", dismiss, true);
    return () => {
      removeEventListener("pointerdown", dismiss, true);
      if (element.contains(document.activeElement)) giveFocusBack();
    };
  }, [at]);

  const press = (event: KeyboardEvent): void => {
    const items = [...(menu.current?.querySelectorAll<HTMLElement>("[role^=menuitem]") ?? [])];
    const now = items.indexOf(document.activeElement as HTMLElement);
    const moves: Record<string, number> = {
      ArrowDown: (now + 1) % items.length,
      ArrowUp: Math.max(now, 0) - 1,
      Home: 0,
      End: -1,
    };
    if (event.key === "Escape" || event.key === "Tab") onClose();
    else if (Object.hasOwn(moves, event.key)) items.at(moves[event.key])?.focus();
    else return;
    event.preventDefault();
  };
  // A switch leaves the menu open, since people often try several.
  const onChoice = (act: () => void) => (event: MouseEvent) => {
    if ((event.target as Element).closest("[role=menuitem]")) act();
  };
  const style = at && { left: `${at.x}px`, top: `${at.y}px` };
  return (
    <div
      ref={menu}
      class="menu card"
      role="menu"
      tabIndex={-1}
      aria-label={label}
      style={style}
      onKeyDown={press}
      // Before the item acts, so that a dialog which it opens knows where to return the focus.
      onClickCapture={onChoice(giveFocusBack)}
      onClick={onChoice(onClose)}
    >
      {children}
    </div>
  );
}

export function MenuButton(props: {
  label: string;
  /** For a face that does not look like a button. */
  arrow?: boolean;
  face: ComponentChildren;
  children: ComponentChildren;
}): JSX.Element {
  const open = useSignal(false);
  const setOpen = (value: boolean) => (): void => {
    open.value = value;
  };
  return (
    <div class="menu-button">
      <button
        type="button"
        class="quiet"
        title={props.label}
        aria-haspopup="menu"
        aria-expanded={open.value}
        onClick={setOpen(!open.value)}
      >
        {props.face}
        {props.arrow && <Icon name="down" />}
      </button>
      {open.value && (
        <Menu label={props.label} onClose={setOpen(false)}>
          {props.children}
        </Menu>
      )}
    </div>
  );
}
