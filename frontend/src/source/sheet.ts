/**
 * Boxes, details and views from the columns that server/opscope/bundle/query/sheets.py writes.
 * They equal the server's answers, which tests/export/test_page.py checks.
 */

import type { Box, Details, Edge, Link, Operand, ScopeView, Tensor } from "./api-types";

/** The details that do not depend on what is drawn around it. */
export interface Particulars extends Omit<Details, "box" | "ancestors" | "drawn_as" | "hidden_by"> {
  documentation?: number;
}

/** A node or a scope. */
export interface Entry {
  id: string;
  box: Box;
  drawn_as: string;
  /** The last of its ancestors. */
  parent: string | null;
  /** The names of a node's results. */
  results(): string[];
  particulars(): Particulars;
}

interface Form {
  box: Omit<Box, "id" | "name">;
  details: Pick<Particulars, "op_counts" | "findings" | "variety" | "documentation">;
  has_tensor: boolean;
  slots: string[];
}

/** The lists that the numbers in all sheets refer to. */
export interface Shared {
  forms: Form[];
  tensor_forms: Tensor[];
  paths: string[][];
  attributes: Details["attributes"][];
  metadata: Details["metadata"][];
}

type Numbers<Name extends string> = Record<Name, number[]>;
type Places = Numbers<"form" | "path"> & { id: string[]; name: string[]; drawn: boolean[] };

export interface SheetData {
  nodes: Places &
    Numbers<"owner" | "drawn_as" | "attributes" | "metadata" | "listed"> & { own: (Partial<Box> | null)[] };
  scopes: Places & Numbers<"parent" | "start" | "end">;
  tensors: Numbers<"form" | "producer" | "port"> & {
    key: string[];
    name: string[];
    stored: (string | null)[];
  };
  reads: Numbers<"tensor" | "reader" | "slot">;
  edges: Numbers<"tensor" | "source" | "target" | "joined">;
  beyond: Link[];
}

interface Port {
  slot: string;
  tensor: number;
  ends: number[];
  stored?: string | null;
}

interface Child {
  start: number;
  box: Box;
}

const MOST_OPERANDS = 200;
const MOST_ENDS = 50;

export const linkOf = ({ id, kind, name, op, short_op }: Box): Link => ({ id, kind, name, op, short_op });

/** The rows of a table by a key. Equal keys keep their order, and keys outside `size` are left out. */
class Grouped {
  private readonly starts: Int32Array;
  private readonly rows: Int32Array;

  constructor(keys: number[], size: number) {
    this.starts = new Int32Array(size + 1);
    for (const key of keys) if (key >= 0 && key < size) this.starts[key + 1]++;
    for (let key = 0; key < size; key++) this.starts[key + 1] += this.starts[key];
    this.rows = new Int32Array(this.starts[size]);
    const next = this.starts.slice();
    keys.forEach((key, row) => {
      if (key >= 0 && key < size) this.rows[next[key]++] = row;
    });
  }

  of(first: number, end = first + 1): number[] {
    const found: number[] = []; // a search asks for every node's, and `Array.from` is slow
    for (let at = this.starts[first]; at < this.starts[end]; at++) found.push(this.rows[at]);
    return found;
  }
}

export class Sheet {
  private readonly results: Grouped;
  private readonly operands: Grouped;
  private readonly readers: Grouped;
  private readonly into: Grouped;
  private readonly outOf: Grouped;
  private readonly members: Grouped;
  private readonly subscopes: Grouped;
  private readonly nodes: Entry[];
  private readonly scopes: Entry[];

  /** `written` gives the entries that have no form. */
  constructor(
    private readonly data: SheetData,
    private readonly shared: Shared,
    written: (id: string) => Entry,
  ) {
    const { nodes, scopes, tensors, reads, edges } = data;
    this.results = new Grouped(tensors.producer, nodes.id.length);
    this.operands = new Grouped(reads.reader, nodes.id.length);
    this.readers = new Grouped(reads.tensor, tensors.key.length);
    this.into = new Grouped(edges.target, nodes.id.length);
    this.outOf = new Grouped(edges.source, nodes.id.length);
    this.members = new Grouped(nodes.owner, scopes.id.length);
    this.subscopes = new Grouped(scopes.parent, scopes.id.length);
    this.nodes = nodes.id.map((id, at) => (nodes.form[at] < 0 ? written(id) : this.node(at)));
    this.scopes = scopes.id.map((id, at) => (scopes.form[at] < 0 ? written(id) : this.scope(at)));
  }

  /** The nodes in the order of the file, then the scopes from the outside in. */
  *contents(): Iterable<{ entry: Entry; isDrawn: boolean; view?: () => ScopeView }> {
    const { nodes, scopes } = this.data;
    for (const at of nodes.listed) yield { entry: this.nodes[at], isDrawn: nodes.drawn[at] };
    const todo = this.subscopes.of(0);
    for (const at of todo) {
      const isDrawn = scopes.drawn[at];
      yield { entry: this.scopes[at], isDrawn, view: isDrawn ? () => this.view(at) : undefined };
      for (const inner of this.subscopes.of(at)) todo.push(inner);
    }
  }

  private node(at: number): Entry {
    const { nodes, scopes, tensors } = this.data;
    const form = this.shared.forms[nodes.form[at]];
    const id = nodes.id[at];
    const box: Box = { id, name: nodes.name[at], ...form.box, ...nodes.own[at] };
    if (form.has_tensor) box.tensor = this.tensor(this.outputs(at)[0]);
    return {
      id,
      box,
      drawn_as: nodes.id[nodes.drawn_as[at]],
      parent: scopes.id[nodes.owner[nodes.drawn_as[at]]],
      results: () => this.outputs(at).map((tensor) => tensors.name[tensor]),
      particulars: () => this.ofNode(at, form),
    };
  }

  private scope(at: number): Entry {
    const { scopes } = this.data;
    const form = this.shared.forms[scopes.form[at]];
    const id = scopes.id[at];
    return {
      id,
      box: { id, name: scopes.name[at], ...form.box },
      drawn_as: id,
      parent: scopes.id[scopes.parent[at]],
      results: () => [],
      particulars: () => this.ofScope(at, form),
    };
  }

  private tensor(at: number): Tensor {
    const { form, key, name } = this.data.tensors;
    return { ...this.shared.tensor_forms[form[at]], key: key[at], name: name[at] };
  }

  private isControl(tensor: number): boolean {
    return this.data.tensors.port[tensor] < 0;
  }

  private outputs(node: number): number[] {
    return this.results.of(node).filter((tensor) => !this.isControl(tensor));
  }

  private ofNode(at: number, form: Form): Particulars {
    const { nodes, tensors, reads } = this.data;
    const inputs = this.operands.of(at).map((read): Port => {
      const [tensor, slot] = [reads.tensor[read], reads.slot[read]];
      const name = this.isControl(tensor) ? "" : (form.slots[slot] ?? String(slot));
      return { slot: name, tensor, ends: [tensors.producer[tensor]], stored: tensors.stored[tensor] };
    });
    const results = this.outputs(at);
    const outputs = [...results, ...this.results.of(at).filter((tensor) => this.isControl(tensor))]
      .map((tensor): Port => {
        const ends = this.readers.of(tensor).map((read) => reads.reader[read]);
        return { slot: this.isControl(tensor) ? "" : String(tensors.port[tensor]), tensor, ends };
      })
      .filter(({ slot, tensor, ends }) => ends.length || (slot && tensors.name[tensor]));
    const ownId = nodes.id[at].slice(nodes.id[at].lastIndexOf("/") + 1);
    if (outputs.length && tensors.stored[results[0]] === ownId) outputs[0].stored = ownId;
    return {
      ...form.details,
      ...this.listing(inputs, outputs),
      path: this.shared.paths[nodes.path[at]],
      attributes: this.shared.attributes[nodes.attributes[at]],
      metadata: this.shared.metadata[nodes.metadata[at]],
      calls: [],
    };
  }

  private ofScope(at: number, form: Form): Particulars {
    const { scopes, edges } = this.data;
    const ports = (near: Grouped, far: number[]): Port[] => {
      const found = new Map<number, Port>();
      for (const edge of this.crossing(at, near, far)) {
        const tensor = edges.tensor[edge];
        const port = found.get(tensor) ?? { slot: "", tensor, ends: [] };
        found.set(tensor, port);
        port.ends.push(far[edge]);
      }
      return [...found.values()];
    };
    return {
      ...form.details,
      ...this.listing(ports(this.into, edges.source), ports(this.outOf, edges.target)),
      path: this.shared.paths[scopes.path[at]],
      attributes: [],
      metadata: [],
      calls: [],
    };
  }

  /** The edges with their near end in a scope, and their far end outside. */
  private crossing(scope: number, near: Grouped, far: number[]): number[] {
    const [start, end] = [this.data.scopes.start[scope], this.data.scopes.end[scope]];
    return near.of(start, end).filter((edge) => far[edge] < start || far[edge] >= end);
  }

  private listing(inputs: Port[], outputs: Port[]): Pick<Details, "inputs" | "outputs" | "more_operands"> {
    const listed = (ports: Port[]) => ports.slice(0, MOST_OPERANDS).map((port) => this.operand(port));
    const more = Math.max(inputs.length - MOST_OPERANDS, 0) + Math.max(outputs.length - MOST_OPERANDS, 0);
    return { inputs: listed(inputs), outputs: listed(outputs), more_operands: more || undefined };
  }

  private operand({ slot, tensor, ends, stored }: Port): Operand {
    const distinct = [...new Set(ends)];
    const size = this.nodes.length;
    return {
      slot,
      tensor: this.tensor(tensor),
      ends: distinct
        .slice(0, MOST_ENDS)
        .map((at) => (at < size ? linkOf(this.nodes[at].box) : this.data.beyond[at - size])),
      more_ends: distinct.length > MOST_ENDS ? distinct.length - MOST_ENDS : undefined,
      control: this.isControl(tensor) || undefined,
      stored: stored ?? undefined,
    };
  }

  private view(scope: number): ScopeView {
    const { nodes, scopes } = this.data;
    const own = this.members.of(scope).filter((at) => nodes.drawn[at]);
    const inner = this.subscopes.of(scope).filter((at) => scopes.drawn[at]);
    const children = [
      ...own.map((at) => ({ start: at, box: this.nodes[at].box })),
      ...inner.map((at) => ({ start: scopes.start[at], box: this.scopes[at].box })),
    ].sort((a, b) => a.start - b.start);
    return {
      id: scopes.id[scope],
      boxes: children.map(({ box }) => box),
      edges: this.edges(scope, children),
    };
  }

  /** One for each tensor that crosses a child's border, in an order that suits the operands of the boxes. */
  private edges(scope: number, children: Child[]): Edge[] {
    const { nodes, scopes, edges } = this.data;
    const [start, end] = [scopes.start[scope], scopes.end[scope]];
    const childAt = new Int32Array(end - start).fill(-1);
    children.forEach((child, number) => {
      childAt.fill(number, child.start - start, (children[number + 1]?.start ?? end) - start);
    });
    const found = new Map<number, Edge>();
    const operands = new Map<number, number[]>();
    for (const row of [...this.into.of(start, end), ...this.crossing(scope, this.outOf, edges.target)]) {
      const [tensor, from, to] = [edges.tensor[row], edges.source[row], edges.target[row]];
      const [source, target] = [childAt[from - start] ?? -1, childAt[to - start] ?? -1];
      if (source === target && !(from === to && nodes.owner[to] === scope)) continue;
      const edge = found.get(tensor) ?? {
        tensor: this.tensor(tensor),
        source: null,
        targets: [],
        leaves: false,
      };
      found.set(tensor, edge);
      if (source >= 0) edge.source = source;
      if (this.isControl(tensor)) edge.control = true;
      if (edges.joined[row]) edge.joined = true;
      if (target < 0) edge.leaves = true;
      else if (edge.targets.at(-1) !== target) {
        edge.targets.push(target);
        if (children[target].box.kind !== "scope") append(operands, target, tensor);
      }
    }
    return inOperandOrder(found.keys(), operands.values()).flatMap((tensor) => found.get(tensor) ?? []);
  }
}

function append(lists: Map<number, number[]>, key: number, item: number): void {
  if (!lists.get(key)?.push(item)) lists.set(key, [item]);
}

/** Each tensor comes after those that are earlier operands of the same box, as far as that can be. */
function inOperandOrder(tensors: Iterable<number>, operands: Iterable<number[]>): number[] {
  const before = new Map<number, number[]>();
  for (const list of operands)
    for (let at = 1; at < list.length; at++) append(before, list[at], list[at - 1]);
  const seen = new Set<number>();
  const order: number[] = [];
  const stack: { tensor: number; earlier: Iterator<number> }[] = [];
  const visit = (tensor: number): void => {
    if (!seen.has(tensor)) stack.push({ tensor, earlier: (before.get(tensor) ?? []).values() });
    seen.add(tensor);
  };
  for (const first of tensors) {
    visit(first);
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const next = top.earlier.next();
      if (!next.done) visit(next.value);
      else {
        order.push(top.tensor);
        stack.pop();
      }
    }
  }
  return order;
}
