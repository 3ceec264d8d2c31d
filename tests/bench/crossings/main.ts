/** Counts edge crossings beside dagre and ELK. Fails if Opscope misses a target. docs/performance.md has the method. */

import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { countCrossings } from "../../../frontend/src/layout/testing/crossings";
import { ENGINES } from "./engines";
import { distinctGraphs } from "./graphs";
import { readModels } from "./scopes";

/** The most crossings that Opscope may have, as a multiple of each peer's. */
const TARGETS = { dagre: 1, ELK: 1.2 };
const OPSCOPE = fileURLToPath(new URL("../../../.venv/bin/opscope", import.meta.url));

const [path] = process.argv.slice(2);
if (!path) throw new Error("Name a model, or a folder of models.");
// npm runs a script in its package's folder, and says here where it was called.
const models = await readModels(OPSCOPE, resolve(process.env.INIT_CWD ?? ".", path));
const graphs = distinctGraphs(models);
if (!graphs.length) throw new Error(`No scope in ${path} has an edge.`);

const totals = Object.fromEntries(
  Object.keys(ENGINES).map((engine) => [engine, { drawn: 0, pairs: 0, "clean scopes": 0, "CPU ms": 0 }]),
);
for (const { input } of graphs) {
  for (const [engine, linesFor] of Object.entries(ENGINES)) {
    const start = process.cpuUsage();
    const lines = await linesFor(input);
    const { user, system } = process.cpuUsage(start);
    const { drawn, pairs } = countCrossings(lines);
    const total = totals[engine];
    total.drawn += drawn;
    total.pairs += pairs;
    total["clean scopes"] += drawn === 0 ? 1 : 0;
    total["CPU ms"] += Math.round((user + system) / 1000);
  }
}

console.log(
  `${graphs.length} distinct scopes of ${models.filter(({ scopes }) => scopes.length).length} models`,
);
console.table(totals);
for (const [peer, most] of Object.entries(TARGETS)) {
  const [ours, theirs] = [totals.Opscope.drawn, totals[peer].drawn];
  const met = ours <= most * theirs;
  console.log(`${ours} against ${peer}'s ${theirs}: ${met ? "within" : "PAST"} the target of ${most}×`);
  if (!met) process.exitCode = 1;
}
