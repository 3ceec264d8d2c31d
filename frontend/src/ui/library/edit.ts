/** An edit holds only what was changed, with what it replaces, so it overwrites nothing unseen. */

import { useRef } from "preact/hooks";
import { ApiError } from "../../source/http";
import type { Entered } from "../common/form";
import { formWords } from "../text/forms";

const FIELDS = ["name", "description", "project"] as const;
type FieldName = (typeof FIELDS)[number];
type Fields = Partial<Record<FieldName, string | null>>;
type Described = Fields & { project_name?: string | null };
type Submit = <T>(entered: Entered, send: (edit: Fields & { expected: Fields }) => Promise<T>) => Promise<T>;

/** A refused edit shows the colleague's change, and may then be sent again to replace that. */
export function useEdit(initial: Described, reload: () => Promise<Described>): Submit {
  const seen = useRef(initial);
  return async (entered, send) => {
    const [edit, expected]: Fields[] = [{}, {}];
    for (const field of FIELDS) {
      const isOffered = field !== "project" || entered(field);
      if (!isOffered || entered(field) === initial[field]) continue;
      edit[field] = entered(field).trim();
      expected[field] = seen.current[field];
    }
    try {
      return await send({ ...edit, expected });
    } catch (cause) {
      if (!(cause instanceof ApiError && cause.code === "changed")) throw cause;
      const [now, text, field] = [await reload(), formWords.peek(), cause.values.field as FieldName];
      seen.current = { ...seen.current, [field]: now[field] };
      throw text.changedMeanwhile(text[field], now[field === "project" ? "project_name" : field] ?? "");
    }
  };
}
