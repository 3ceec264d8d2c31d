/** Lays out one flat graph with each engine, at its defaults, and returns a line for every edge. */

import dagre from "@dagrejs/dagre";
import ELK, { type ElkNode } from "elkjs";
import { layout } from "../../../frontend/src/layout";
import { type Line, linesOf, type Point } from "../../../frontend/src/layout/testing/crossings";
import type { LayoutInput } from "../../../frontend/src/layout/types";

const edgesOf = ({ nets }: LayoutInput) =>
  nets.flatMap(({ source, targets }, net) => targets.map((target) => ({ net, source, target })));

const pointOf = ({ x, y }: { x: number; y: number }): Point => [x, y];

async function withDagre(input: LayoutInput): Promise<Line[]> {
  const graph = new dagre.graphlib.Graph({ multigraph: true }).setGraph({});
  const edges = edgesOf(input);
  for (const [box, { width, height }] of input.boxes.entries()) graph.setNode(`${box}`, { width, height });
  for (const { net, source, target } of edges) graph.setEdge(`${source}`, `${target}`, {}, `${net}`);
  dagre.layout(graph);
  return edges.map(({ net, source, target }) => ({
    net,
    points: graph.edge(`${source}`, `${target}`, `${net}`).points.map(pointOf),
  }));
}

const elk = new ELK();

/** A tensor's edges leave by one port, so ELK too may draw them as a trunk. */
async function withElk(input: LayoutInput): Promise<Line[]> {
  const edges = edgesOf(input);
  const children = input.boxes.map(({ width, height }, box) => ({
    id: `box${box}`,
    width,
    height,
    ports: [] as { id: string }[],
  }));
  for (const [net, { source }] of input.nets.entries()) children[source].ports.push({ id: `net${net}` });
  const result = await elk.layout<ElkNode>({
    id: "root",
    layoutOptions: { "elk.algorithm": "layered", "elk.direction": "DOWN" },
    children,
    edges: edges.map(({ net, target }, at) => ({
      id: `${at}`,
      sources: [`net${net}`],
      targets: [`box${target}`],
    })),
  });
  return (result.edges ?? []).flatMap(({ id, sections = [] }) =>
    sections.map(({ startPoint, bendPoints = [], endPoint }) => ({
      net: edges[Number(id)].net,
      points: [startPoint, ...bendPoints, endPoint].map(pointOf),
    })),
  );
}

export const ENGINES: Record<string, (input: LayoutInput) => Promise<Line[]>> = {
  Opscope: async (input) => linesOf(layout(input)),
  dagre: withDagre,
  ELK: withElk,
};
