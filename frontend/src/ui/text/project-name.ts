import { translated } from "../common/preferences";

const defaultName = translated("Default", "默认项目");

/** The server names the first project in English. Any other name was chosen by a person, and stays. */
export const projectName = (name: string | null): string =>
  name === "Default" ? defaultName.value : (name ?? "");
