/** The parts that every page has. */

import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import logo from "../../../../static/favicon.svg?raw";
import { urlOf } from "../../source/http";
import { IconButton } from "./icon";
import { chosenLanguage, chosenTheme, language, themeName, words } from "./preferences";

export function Brand(): JSX.Element {
  return (
    <a class="brand" href={urlOf("/models")} title={words.value.common.allModels}>
      {/* As an image, it would cost the first view a request and a document of its own. */}
      <i class="logo" aria-hidden="true" dangerouslySetInnerHTML={{ __html: logo }} />
      <span>Opscope</span>
    </a>
  );
}

const otherLanguage = () => (language.value === "zh" ? "en" : "zh");

export function switchLanguage(): void {
  chosenLanguage.value = otherLanguage();
}

export function switchTheme(): void {
  chosenTheme.value = themeName.value === "dark" ? "light" : "dark";
}

export function Preferences(): JSX.Element {
  return (
    <>
      <button type="button" class="quiet" lang={otherLanguage()} onClick={switchLanguage}>
        {words.value.common.language}
      </button>
      <IconButton icon="theme" label={words.value.common.theme} onClick={switchTheme} />
    </>
  );
}

interface AlertProps {
  text: string;
  onRetry?(): void;
  onClose?(): void;
}

export function Alert({ text, onRetry, onClose }: AlertProps): JSX.Element {
  return (
    <div class="alert">
      <p role="alert" class="spacer">
        {text}
      </p>
      {onRetry && (
        <button type="button" onClick={onRetry}>
          {words.value.common.retry}
        </button>
      )}
      {onClose && <IconButton icon="close" label={words.value.common.close} onClick={onClose} />}
    </div>
  );
}

/** A null `share` means that it is not known how long the work takes. */
export function Working(props: { label: string; share: number | null; onCancel?(): void }): JSX.Element {
  return (
    <div class="working" role="status">
      <span>{props.label}</span>
      {props.share === null ? (
        <progress key="endless" aria-label={props.label} />
      ) : (
        <progress key="measured" aria-label={props.label} value={props.share} />
      )}
      {props.onCancel && (
        <button type="button" onClick={props.onCancel}>
          {words.value.common.cancel}
        </button>
      )}
    </div>
  );
}

export function Dialog(props: { title: string; onClose(): void; children: ComponentChildren }): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    let opener: HTMLElement | null;
    // Before the next key or click, but after a dialog that this one replaces has given the focus back.
    queueMicrotask(() => {
      opener = document.activeElement as HTMLElement | null;
      dialog.current?.showModal();
    });
    // The browser gives the focus back when a dialog closes, but not when it is removed.
    return () => queueMicrotask(() => opener?.focus({ preventScroll: true }));
  }, []);
  return (
    <dialog ref={dialog} aria-label={props.title} onClose={props.onClose}>
      <div class="dialog-head">
        <h2>{props.title}</h2>
        <IconButton icon="close" label={words.value.common.close} onClick={() => dialog.current?.close()} />
      </div>
      {props.children}
    </dialog>
  );
}
