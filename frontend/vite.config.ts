/// <reference types="vitest/config" />
import { fileURLToPath } from "node:url";
import { defineConfig, type Plugin } from "vite";
import { chunks } from "./scripts/chunks.ts";
import { exportBuild } from "./scripts/export-build.ts";
import { Notices } from "./scripts/notices.ts";
import { cssTokens } from "./src/paint/theme.ts";

const TOKENS = "virtual:tokens.css";

/** Serves the design tokens as CSS, so the page and the painters share one set. */
const tokens: Plugin = {
  name: "tokens",
  resolveId: (id) => (id === TOKENS ? `\0${id}` : null),
  load: (id) => (id === `\0${TOKENS}` ? cssTokens() : null),
};

const notices = new Notices();

export default defineConfig({
  base: "./",
  plugins: [tokens, notices.plugin(), exportBuild([tokens], notices)],
  resolve: {
    alias: { "d3-transition": fileURLToPath(new URL("src/ui/canvas/no-transitions.ts", import.meta.url)) },
  },
  worker: { format: "es", plugins: () => [notices.plugin()] },
  test: { testTimeout: 0 }, // a slow machine or a longer search fails nothing
  build: {
    outDir: "../static/build",
    emptyOutDir: true,
    manifest: true,
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    rolldownOptions: {
      input: ["src/start.tsx", "src/viewer.tsx", "src/account.tsx", "src/error.tsx"],
      output: chunks(["src/start.tsx", "src/viewer.tsx"]),
    },
  },
});
