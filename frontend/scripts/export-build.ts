/** Builds what `opscope export` needs into export/, beside the pages' own files. */

import { appendFile, readFile, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { build, type Plugin, type ResolvedConfig } from "vite";
import { decompress } from "wawoff2";
import { Notices } from "./notices.ts";
import { pdfFont } from "./pdf-font.ts";

const SCRIPTS = ["latin", "latin-ext", "greek", "cyrillic"];
const FONTS = [
  "latin-400-italic",
  ...SCRIPTS.flatMap((name) => [`${name}-400-normal`, `${name}-600-normal`]),
];
const NEW_WORKER = /new Worker\(new URL\(("[^"]+)", import\.meta\.url\), \{ type: "module" \}\)/;

const packaged = createRequire(import.meta.url).resolve;

/** A page that is one file has no other file to start a worker from. */
function inlineWorker(): Plugin {
  let found = false;
  return {
    name: "inline-worker",
    enforce: "pre",
    transform(code) {
      const path = NEW_WORKER.exec(code)?.[1];
      if (!path) return null;
      found = true;
      return `import InlineWorker from ${path}?worker&inline";\n${code.replace(NEW_WORKER, "new InlineWorker()")}`;
    },
    buildEnd(error) {
      if (!error && !found) this.error("The layout worker is no longer started as NEW_WORKER expects.");
    },
  };
}

async function buildAll(
  { root, build: { outDir: pages, cssTarget } }: ResolvedConfig,
  plugins: Plugin[],
  all: Notices,
) {
  const outDir = resolve(root, pages, "export");
  const script = async (name: string, plugins: Plugin[], inject = {}) => {
    const notices = new Notices(all);
    await build({
      configFile: false,
      root,
      plugins: [...plugins, notices.plugin()],
      worker: { plugins: () => [notices.plugin()] },
      logLevel: "warn",
      build: {
        outDir,
        cssTarget,
        emptyOutDir: false,
        lib: {
          entry: `src/export/${name}.ts`,
          formats: ["iife"],
          name,
          fileName: () => `${name}.js`,
          cssFileName: name,
        },
        rolldownOptions: { transform: { inject } },
      },
    });
    await appendFile(join(outDir, `${name}.js`), `\n${notices.comment()}`);
  };
  const surroundings = resolve(root, "src/export/surroundings.ts");
  const replaced = ["location", "history", "localStorage"].map((name) => [name, [surroundings, name]]);
  await script("headless", []);
  await script("standalone", [...plugins, inlineWorker()], Object.fromEntries(replaced));
  // resvg reads no WOFF2. One at a time, because each result lies in memory that the next call reuses.
  const forPdf = [];
  for (const font of FONTS) {
    const source = packaged(`@fontsource/inter/files/inter-${font}.woff2`);
    all.add(source);
    const file = await decompress(await readFile(source));
    forPdf.push(pdfFont(`Inter-${font}`, file));
    await writeFile(join(outDir, `inter-${font}.ttf`), file);
  }
  await writeFile(join(outDir, "pdf-fonts.json"), JSON.stringify(forPdf));
}

/** `plugins` are those that the viewer needs. It runs last, so it also writes the `notices` of every build. */
export function exportBuild(plugins: Plugin[], notices: Notices): Plugin {
  let config: ResolvedConfig;
  return {
    name: "export-build",
    apply: "build",
    configResolved(resolved) {
      config = resolved;
    },
    async writeBundle() {
      await buildAll(config, plugins, notices);
      await writeFile(resolve(config.root, config.build.outDir, "licenses.txt"), notices.text());
    },
  };
}
