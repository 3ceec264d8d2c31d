/** Forms and their fields. */

import "../../styles/forms.css";
import { useSignal } from "@preact/signals";
import type { ComponentChildren, ComponentProps, JSX } from "preact";
import { useEffect, useId, useLayoutEffect, useRef } from "preact/hooks";
import { formWords } from "../text/forms";
import { Alert, Dialog } from "./chrome";
import { words } from "./preferences";
import { useTask } from "./requests";

/** The text of a field, by its name. An unticked box is empty. */
export type Entered = (name: string) => string;

/** An alert that comes into view, wherever its page or dialog is scrolled to. */
export function Failure(props: ComponentProps<typeof Alert>): JSX.Element {
  const place = useRef<HTMLDivElement>(null);
  useEffect(() => void place.current?.scrollIntoView({ block: "nearest" }), [props.text]);
  return (
    <div ref={place} class="failure">
      <Alert {...props} />
    </div>
  );
}

interface FormProps {
  action: string;
  /** `row` is one line, for adding to a list. */
  look?: "row";
  danger?: boolean;
  /** If it throws, the form says why and keeps what was typed. */
  onSubmit(entered: Entered): Promise<unknown>;
  onCancel?(): void;
  children?: ComponentChildren;
}

export function Form({ action, look, danger, onSubmit, onCancel, children }: FormProps): JSX.Element {
  const { busy, error, run } = useTask();
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    const form = event.currentTarget as HTMLFormElement;
    const data = new FormData(form);
    void run(async () => {
      await onSubmit((name) => String(data.get(name) ?? ""));
      // What was typed meanwhile is the next entry.
      if (`${[...new FormData(form)]}` === `${[...data]}`) form.reset();
    });
  };
  const alert = error && <Failure text={error} />;
  return (
    <form class={`form ${look ?? ""}`} method="post" aria-busy={busy} onSubmit={submit}>
      {children}
      {!look && alert}
      <div class="form-foot">
        {onCancel && (
          <button type="button" onClick={onCancel}>
            {words.value.common.cancel}
          </button>
        )}
        <button type="submit" class={danger ? "danger" : "primary"}>
          {action}
        </button>
      </div>
      {look && alert}
    </form>
  );
}

/** A form that closes once it has gone through. */
export function FormDialog({
  title,
  onClose,
  ...form
}: FormProps & { title: string; onClose(): void }): JSX.Element {
  // One that was cancelled meanwhile would close whichever dialog has its place by then.
  const body = useRef<HTMLDivElement>(null);
  const submit = async (entered: Entered): Promise<void> => {
    await form.onSubmit(entered);
    if (body.current) onClose();
  };
  return (
    <Dialog title={title} onClose={onClose}>
      <div ref={body} class="dialog-body">
        <Form {...form} onSubmit={submit} onCancel={onClose} />
      </div>
    </Dialog>
  );
}

type Labelled = { label: string; name: string; hint?: string };

function Label(props: Labelled & { control(attributes: object): JSX.Element }): JSX.Element {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{props.label}</label>
      {props.control({ id, name: props.name, "aria-describedby": props.hint && `${id}-hint` })}
      {props.hint && (
        <p id={`${id}-hint`} class="muted">
          {props.hint}
        </p>
      )}
    </div>
  );
}

interface TextProps extends Labelled {
  type?: "password";
  defaultValue?: string;
  placeholder?: string;
  autocomplete?: string;
  autofocus?: boolean;
  required?: boolean;
  minLength?: number;
  maxLength?: number;
}

export function Field({ label, name, hint, ...input }: TextProps): JSX.Element {
  const control = (attributes: object) => (
    <input
      autocomplete="off"
      autocapitalize="none"
      spellcheck={false}
      {...attributes}
      {...(input as object)}
    />
  );
  return <Label {...{ label, name, hint, control }} />;
}

export function LongField({
  label,
  name,
  hint,
  ...area
}: Labelled & ComponentProps<"textarea">): JSX.Element {
  const control = (attributes: object) => <textarea rows={3} {...attributes} {...area} />;
  return <Label {...{ label, name, hint, control }} />;
}

export function Check({ label, name }: Labelled): JSX.Element {
  return (
    <label class="check">
      <input type="checkbox" name={name} />
      {label}
    </label>
  );
}

export function Choice(
  props: Labelled & { options: [value: string, label: string][]; initial?: string },
): JSX.Element {
  const select = useRef<HTMLSelectElement>(null);
  // The default, not the value: drawing again must leave what was chosen alone. It is set before any event
  // can send the form, which would send the first option.
  useLayoutEffect(() => {
    for (const option of select.current?.options ?? [])
      option.defaultSelected = option.value === props.initial;
  }, [props.initial]);
  const control = (attributes: object) => (
    <select ref={select} {...attributes}>
      {props.options.map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
  return <Label {...props} control={control} />;
}

/** A token or link that the server shows only once. */
export function Secret({ label, value, hint }: { label: string; value: string; hint: string }): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  const copied = useSignal(false);
  const select = (): void => {
    input.current?.focus();
    input.current?.select();
  };
  useLayoutEffect(() => {
    copied.value = false;
    select();
  }, [value]);
  const copy = async (): Promise<void> => {
    select();
    // A server reached by plain HTTP has no `navigator.clipboard`.
    const write = isSecureContext ? navigator.clipboard.writeText(value) : Promise.reject();
    copied.value = await write.then(
      () => true,
      () => document.execCommand("copy"),
    );
  };
  return (
    <div class="secret">
      <input ref={input} readOnly aria-label={label} value={value} />
      <button type="button" aria-live="polite" onClick={copy}>
        {copied.value ? formWords.value.copied : formWords.value.copy}
      </button>
      <p>{hint}</p>
    </div>
  );
}
