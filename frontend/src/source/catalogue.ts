/** Finding, describing and discarding stored models, and the projects that hold them. */

import type { ModelEdit, ModelItem, ModelList, Project, ProjectEdit, ProjectList, Tag } from "./api-types";
import { patch, remove, request } from "./http";
import { modelPath } from "./library";
import { postOnce, unlessDone } from "./repeats";

export const SORTS = ["created", "name", "size", "ops", "trashed"] as const;
export type Sort = (typeof SORTS)[number];

export interface Search {
  project: string;
  q: string;
  tags: string[];
  trashed: boolean;
  sort: Sort;
  descending: boolean;
}

const projectPath = (id: string): string => `/api/v1/projects/${encodeURIComponent(id)}`;

/** A model is listed by its newest version that matches: once, or in the trash once for each deletion. */
export function findModels(search: Search, offset: number, limit: number): Promise<ModelList> {
  const { project, q, tags, trashed, sort, descending } = search;
  const query = new URLSearchParams({ sort, order: descending ? "desc" : "asc", arriving: "true" });
  for (const flag of trashed ? ["trashed", "together"] : ["latest"]) query.set(flag, "true");
  if (project) query.set("project", project);
  if (q.trim()) query.set("q", q.trim());
  for (const tag of tags) query.append("tag", tag);
  return request(`/api/v1/models?${query}&offset=${offset}&limit=${limit}`);
}

export const getModel = (id: string): Promise<ModelItem> => request(modelPath(id));
export const editModel = (
  id: string,
  edit: ModelEdit,
  { all_versions, merge }: { all_versions: boolean; merge: boolean },
): Promise<ModelItem> => patch(`${modelPath(id)}?all_versions=${all_versions}&merge=${merge}`, edit);

export const trashVersion = (id: string): Promise<void> =>
  remove(modelPath(id)).catch(unlessDone("in-trash"));

/** With all its versions, unless they are no longer those that were listed. */
export const trashModel = ({ id, versions }: ModelItem): Promise<void> =>
  remove(`${modelPath(id)}?all_versions=true&if_versions=${versions}`).catch(unlessDone("in-trash"));

/** With the versions that went to the trash with it, and only if they are all still there. */
export function purgeModel({ id, trashed, trashed_versions }: ModelItem): Promise<void> {
  const seen = new URLSearchParams({ if_trashed: `${trashed}`, if_versions: `${trashed_versions}` });
  return remove(`${modelPath(id)}?purge=true&all_versions=true&${seen}`);
}

/** With the versions that went to the trash with it. */
export const restoreModel = (id: string): Promise<ModelItem> =>
  request(`${modelPath(id)}/restore?all_versions=true`, { method: "POST" });

/** Newest first. */
export const listVersions = (id: string, offset: number, limit: number): Promise<ModelList> =>
  request(`${modelPath(id)}/versions?arriving=true&offset=${offset}&limit=${limit}`);

export const listTags = (project: string): Promise<Tag[]> =>
  request(`/api/page/tags${project && `?project=${encodeURIComponent(project)}`}`);

export const listProjects = async (): Promise<Project[]> =>
  (await request<ProjectList>("/api/v1/projects")).items;
export const getProject = (id: string): Promise<Project> => request(projectPath(id));
export const createProject = (project: ProjectEdit): Promise<Project> =>
  postOnce("/api/v1/projects", project);
export const editProject = (id: string, edit: ProjectEdit): Promise<Project> => patch(projectPath(id), edit);
export const deleteProject = (id: string): Promise<void> =>
  remove(projectPath(id)).catch(unlessDone("no-project"));
