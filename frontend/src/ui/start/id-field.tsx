import type { JSX } from "preact";
import { hubWords } from "../text/hub";
import { info, openId, sending, typedId } from "./opening";

export function IdField(): JSX.Element | null {
  if (!info.value?.hub) return null;
  const { label, lead, fetch } = hubWords.value;
  const open = (event: Event): void => {
    event.preventDefault();
    void openId(typedId.value.trim());
  };
  return (
    <form class="id-field" onSubmit={open}>
      <span class="muted">{lead}</span>
      <input
        type="text"
        aria-label={label}
        placeholder="openai-community/gpt2"
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        maxLength={1000}
        value={typedId.value}
        onInput={(event) => {
          typedId.value = event.currentTarget.value;
        }}
      />
      <button type="submit" disabled={!typedId.value.trim() || !!sending.value}>
        {fetch}
      </button>
    </form>
  );
}
