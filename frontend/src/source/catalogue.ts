/** Finding, describing and discarding stored models, and the projects that hold them. */

import type { ModelEdit, ModelItem, ModelList, Project, ProjectEdit, ProjectList, Tag } from "./api-types";
import { patch, post, remove, request } from "./http";
import { modelPath } from "./library";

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

/** Outside the trash, a model is listed once, by its newest version that matches. */
export function findModels(search: Search, offset: number, limit: number): Promise<ModelList> {
  const { project, q, tags, trashed, sort, descending } = search;
  const query = new URLSearchParams({ sort, order: descending ? "desc" : "asc" });
  query.set(trashed ? "trashed" : "latest", "true");
  if (project) query.set("project", project);
  if (q.trim()) query.set("q", q.trim());
  for (const tag of tags) query.append("tag", tag);
  return request(`/api/v1/models?${query}&offset=${offset}&limit=${limit}`);
}

export const getModel = (id: string): Promise<ModelItem> => request(modelPath(id));
export const editModel = (id: string, edit: ModelEdit): Promise<ModelItem> => patch(modelPath(id), edit);
export const trashModel = (id: string): Promise<void> => remove(modelPath(id));
export const purgeModel = (id: string): Promise<void> => remove(`${modelPath(id)}?purge=true`);
export const restoreModel = (id: string): Promise<ModelItem> =>
  request(`${modelPath(id)}/restore`, { method: "POST" });

/** Newest first. */
export const listVersions = (id: string, offset: number, limit: number): Promise<ModelList> =>
  request(`${modelPath(id)}/versions?offset=${offset}&limit=${limit}`);

export const listTags = (project: string): Promise<Tag[]> =>
  request(`/api/page/tags${project && `?project=${encodeURIComponent(project)}`}`);

export const listProjects = async (): Promise<Project[]> =>
  (await request<ProjectList>("/api/v1/projects")).items;
export const createProject = (project: ProjectEdit): Promise<Project> => post("/api/v1/projects", project);
export const editProject = (id: string, edit: ProjectEdit): Promise<Project> => patch(projectPath(id), edit);
export const deleteProject = (id: string): Promise<void> => remove(projectPath(id));
