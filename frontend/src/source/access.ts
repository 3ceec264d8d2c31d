/** Sessions, accounts, tokens and the members of projects. */

import type {
  Credentials,
  Me,
  Member,
  MemberEdit,
  NewUser,
  PasswordChange,
  Setup,
  Shared,
  Token,
  User,
  UserEdit,
} from "./api-types";
import { patch, post, put, remove, request } from "./http";
import { postOnce } from "./repeats";

const membersPath = (project: string): string => `/api/page/projects/${encodeURIComponent(project)}/members`;

export const whoAmI = (): Promise<Me> => request("/api/page/me");
export const signIn = (credentials: Credentials): Promise<Me> => post("/api/page/session", credentials);
export const signOut = (): Promise<void> => remove("/api/page/session");
export const setUp = (setup: Setup): Promise<Me> => post("/api/page/setup", setup);
export const redeemShare = (secret: string): Promise<Shared> => post("/api/page/shared", { secret });
export const changePassword = (change: PasswordChange): Promise<void> => put("/api/page/me/password", change);

export const listTokens = (): Promise<Token[]> => request("/api/page/tokens");
export const createToken = (label: string): Promise<Token> => postOnce("/api/page/tokens", { label });
export const revokeToken = (id: string): Promise<void> =>
  remove(`/api/page/tokens/${encodeURIComponent(id)}`);

export const listUsers = (): Promise<User[]> => request("/api/page/users");
export const addUser = (user: NewUser): Promise<User> => post("/api/page/users", user);
export const editUser = (name: string, edit: UserEdit): Promise<User> =>
  patch(`/api/page/users/${encodeURIComponent(name)}`, edit);

export const listMembers = (project: string): Promise<Member[]> => request(membersPath(project));
export const setMember = (project: string, member: MemberEdit): Promise<Member> =>
  put(membersPath(project), member);
export const removeMember = (project: string, name: string, expected?: Member["role"]): Promise<void> =>
  remove(`${membersPath(project)}/${encodeURIComponent(name)}${expected ? `?expected=${expected}` : ""}`);
