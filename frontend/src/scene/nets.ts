/** Joins each open scope's edges, by tensor, into nets that run from box to box at any depth. */

import type { ScopeView, Tensor } from "../source/api-types";
import { chipContent } from "./content";
import { lastSegment, type SceneWords } from "./format";
import { addLabels } from "./labels";
import { withoutRepeated } from "./rest-edges";
import type { SceneBox, SceneNet } from "./types";

/** One open scope: its frame in the scene, and the scene box that draws each of its children. */
export interface Level {
  scope: ScopeView;
  frame: number;
  drawnAs: number[];
}

interface Flow {
  tensor: Tensor;
  /** Several where each branch of a condition gives the result. */
  sources: Set<number>;
  targets: Set<number>;
  leaves: boolean;
  control: boolean;
  change: SceneNet["change"];
}

const OUTSIDE = -1;
const MOST_PORTS = 8;
const MOST_NETS_PER_BOX = 6;

/** Levels come parents first, so each one moves the ends that rest on its frame further in. */
function followTensors(levels: Level[], boxes: SceneBox[]): Flow[] {
  const flows = new Map<string, Flow>();
  for (const { scope, frame, drawnAs } of levels) {
    for (const { tensor, source, targets, leaves, control = false, change } of scope.edges) {
      let flow = flows.get(tensor.key);
      if (!flow) {
        const sources = new Set([frame]);
        flow = { tensor, sources, targets: new Set(), leaves: leaves && frame === OUTSIDE, control, change };
        flows.set(tensor.key, flow);
      }
      const from = source === null ? null : drawnAs[source];
      if (from === null) {
        flow.targets.delete(frame);
      } else {
        flow.sources.delete(frame);
        flow.sources.add(from);
      }
      for (const target of targets) {
        const box = drawnAs[target];
        if (box !== from || boxes[box].look !== "rest") flow.targets.add(box);
      }
    }
  }
  return [...flows.values()];
}

/** Gives tensors that enter or leave a focused scope a box to come from or go to. */
function addPorts(flows: Flow[], boxes: SceneBox[], words: SceneWords): void {
  const portsFor = (crossing: Flow[], side: string, attach: (flow: Flow, port: number) => void): void => {
    for (const group of crossing.length > MOST_PORTS ? [crossing] : crossing.map((flow) => [flow])) {
      const tensors = group.map((flow) => flow.tensor);
      const content = chipContent(
        group.length > 1 ? words.tensors(group.length) : lastSegment(tensors[0].name),
      );
      const id = `${tensors[0].key} ${side}`;
      boxes.push({ id, look: "port", parent: -1, depth: 0, box: null, tensors, ...content });
      for (const flow of group) attach(flow, boxes.length - 1);
    }
  };
  const entering = flows.filter((flow) => flow.sources.has(OUTSIDE) && flow.targets.size);
  const leaving = flows.filter((flow) => flow.leaves && !flow.sources.has(OUTSIDE));
  portsFor(entering, "in", (flow, port) => {
    flow.sources = new Set([port]);
  });
  portsFor(leaving, "out", (flow, port) => flow.targets.add(port));
}

/** Makes one net of all that share a key. */
function merge(nets: SceneNet[], keyOf: (net: SceneNet, index: number) => string): SceneNet[] {
  const groups = new Map<string, SceneNet[]>();
  nets.forEach((net, index) => {
    const key = keyOf(net, index);
    if (!groups.get(key)?.push(net)) groups.set(key, [net]);
  });
  return [...groups.values()].map((group) =>
    group.length === 1
      ? group[0]
      : {
          ...group[0],
          targets: [...new Set(group.flatMap((net) => net.targets))],
          tensors: group.flatMap((net) => net.tensors),
        },
  );
}

const kindOf = ({ source, control, change }: SceneNet): string => `${source} ${control} ${change}`;

/** Regroups a scope's nets so that one runs to each reader, and carries just what that reader gets. */
function onePerPair(nets: SceneNet[], boxes: SceneBox[]): SceneNet[] {
  const groups = new Map<string | number, SceneNet[]>();
  nets.forEach((net, index) => {
    const key = boxes[net.source].look === "op" ? index : kindOf(net);
    if (!groups.get(key)?.push(net)) groups.set(key, [net]);
  });
  return [...groups.values()].flatMap((group) => {
    if (group.length === 1) return group;
    const received = new Map<number, number[]>();
    group.forEach(({ targets }, at) => {
      for (const target of targets) if (!received.get(target)?.push(at)) received.set(target, [at]);
    });
    const regrouped = new Map<string, SceneNet>();
    for (const [target, parts] of received) {
      if (regrouped.get(`${parts}`)?.targets.push(target)) continue;
      const tensors = parts.flatMap((at) => group[at].tensors);
      regrouped.set(`${parts}`, { ...group[0], targets: [target], tensors });
    }
    return [...regrouped.values()];
  });
}

/** A tensor already orders its two ends, so a control edge between the same boxes is not drawn beside it. */
function withoutImpliedControl(nets: SceneNet[]): SceneNet[] {
  if (!nets.some((net) => net.control)) return nets;
  const joined = new Set(
    nets.flatMap(({ control, source, targets }) =>
      control ? [] : targets.map((target) => `${source} ${target}`),
    ),
  );
  return nets
    .map((net) =>
      net.control && !net.change
        ? { ...net, targets: net.targets.filter((target) => !joined.has(`${net.source} ${target}`)) }
        : net,
    )
    .filter((net) => net.targets.length);
}

export function connect(levels: Level[], boxes: SceneBox[], words: SceneWords): SceneNet[] {
  const flows = followTensors(levels, boxes);
  addPorts(flows, boxes, words);
  const single = flows
    .filter((flow) => flow.targets.size)
    .flatMap(({ sources, targets, tensor, control, change }) =>
      [...sources].map((source) => ({
        source,
        targets: [...targets],
        tensors: [tensor],
        control,
        label: "",
        room: 0,
        change,
      })),
    );
  const alike = merge(
    withoutImpliedControl(withoutRepeated(single, boxes)),
    (net) => `${kindOf(net)} ${net.targets.toSorted()}`,
  );
  const fanOut = new Int32Array(boxes.length);
  for (const net of alike) fanOut[net.source]++;
  // A closed scope that sends out many tensors sends one trunk; an operator's outputs stay apart.
  const crowded = (source: number): boolean =>
    fanOut[source] > MOST_NETS_PER_BOX && boxes[source].look !== "op";
  const trunks = merge(alike, (net, index) => (crowded(net.source) ? kindOf(net) : `${index}`));
  const nets = onePerPair(trunks, boxes);
  addLabels(nets, words);
  return nets;
}
