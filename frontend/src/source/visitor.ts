/** Who is looking, as the server wrote it into the page. It decides what is offered; the server decides what is allowed. */

import type { Member, ModelItem } from "./api-types";

export type Role = Member["role"];

const { accounts, user } = document.body.dataset;

export const visitor = {
  hasAccounts: accounts !== undefined,
  name: user ?? null,
  /** On the model of a viewer page. `shared` is the holder of a share link. */
  get role(): Role | "shared" {
    return (document.body.dataset.role ?? "admin") as Role | "shared"; // the start page may become a viewer
  },
};

export const mayEdit = (role: Role | "shared" | null | undefined): boolean =>
  role === "editor" || role === "admin";

/** Out of its project: to another, or for good. */
export const mayTakeOut = ({ role, owner }: ModelItem): boolean =>
  role === "admin" || (role === "editor" && owner === visitor.name);
