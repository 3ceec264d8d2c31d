/** The licence notices of the packages that a build has really bundled. */

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Plugin } from "vite";

const PACKAGE_FOLDER = /^.*\/node_modules\/(?:@[^/]+\/)?[^/]+/;
const NOTICE_FILE = /^(licen[cs]e|copying|notice)/i;
const PACKAGED_URL = /url\(["']?([\w@][^"'():]*)["']?\)/g;
const RULE = `\n\n${"-".repeat(80)}\n\n`;

function noticeOf(folder: string): string {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const files = readdirSync(folder).filter((file) => NOTICE_FILE.test(file));
  if (!files.length) throw new Error(`${name} is bundled, but has no licence file to ship with it.`);
  const texts = files.sort().map((file) => readFileSync(join(folder, file), "utf8").trim());
  return [`${name} ${version} (${license})`, ...texts].join("\n\n").replaceAll("\r\n", "\n");
}

export class Notices {
  readonly #folders = new Set<string>();

  /** Whatever this one learns, `whole` learns too. */
  constructor(readonly whole?: Notices) {}

  add(file: string): void {
    const folder = PACKAGE_FOLDER.exec(file.replaceAll("\\", "/").replace(/^\0/, ""))?.[0];
    if (folder) this.#folders.add(folder);
    this.whole?.add(file);
  }

  /** For a build, and for its workers' builds. */
  plugin(): Plugin {
    const add = (file: string): void => this.add(file);
    return {
      name: "notices",
      apply: "build",
      enforce: "pre",
      // A font is no module, and once inlined it is no file of the bundle either.
      async transform(code, id) {
        if (!id.endsWith(".css")) return;
        for (const [, url] of code.matchAll(PACKAGED_URL)) add((await this.resolve(url, id))?.id ?? "");
      },
      generateBundle(_, bundle) {
        for (const file of Object.values(bundle)) if (file.type === "chunk") file.moduleIds.forEach(add);
      },
    };
  }

  text(): string {
    const notices = [...this.#folders].map(noticeOf).sort();
    return `${["Opscope includes these packages, each under its own licence.", ...notices].join(RULE)}\n`;
  }

  /** To stand in a script that travels alone. */
  comment(): string {
    return this.#folders.size ? `/*!\n${this.text().replaceAll("*/", "* /")}*/\n` : "";
  }
}
