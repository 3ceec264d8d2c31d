/** What people attach to a model: comments, saved views and share links. */

import type { Comment, NewComment, NewShare, NewView, SavedView, Share } from "./api-types";
import { remove, request } from "./http";
import { type Projection, pagePath } from "./model";
import { postOnce, unlessDone } from "./repeats";

const notePath = (model: string, kind: string, id: string): string =>
  `${pagePath(model)}/${kind}/${encodeURIComponent(id)}`;

/** Which boxes lie around a node depends on the projection. */
const commentsPath = (model: string, { tree, hide }: Projection): string =>
  `${pagePath(model)}/comments?tree=${tree}${hide ? `&hide=${hide.join()}` : ""}`;

export const listComments = (model: string, projection: Projection): Promise<Comment[]> =>
  request(commentsPath(model, projection));
export const addComment = (model: string, projection: Projection, comment: NewComment): Promise<Comment> =>
  postOnce(commentsPath(model, projection), comment);
export const deleteComment = (model: string, id: string): Promise<void> =>
  remove(notePath(model, "comments", id)).catch(unlessDone("no-note"));

export const listViews = (model: string): Promise<SavedView[]> => request(`${pagePath(model)}/views`);
export const saveView = (model: string, view: NewView): Promise<SavedView> =>
  postOnce(`${pagePath(model)}/views`, view);
export const deleteView = (model: string, id: string): Promise<void> =>
  remove(notePath(model, "views", id)).catch(unlessDone("no-note"));

export const listShares = (model: string): Promise<Share[]> => request(`${pagePath(model)}/shares`);
export const createShare = (model: string, share: NewShare): Promise<Share> =>
  postOnce(`${pagePath(model)}/shares`, share);
export const revokeShare = (model: string, id: string): Promise<void> =>
  remove(notePath(model, "shares", id));
