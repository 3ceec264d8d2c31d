/** A model that is part of an exported page: one projection, as sheets and some answers written out. */

import type {
  AnalysisView,
  Box,
  Details,
  OperatorDoc,
  Overview,
  ScopeView,
  TensorDetails,
} from "./api-types";
import { ApiError } from "./http";
import type { ModelSource } from "./model";
import { type Entry, linkOf, type Particulars, type Shared, Sheet, type SheetData } from "./sheet";

interface WrittenOut extends Particulars {
  box: Box;
  drawn_as: string;
  parent: string | null;
}

/** server/opscope/export/embedded.py writes it. */
export interface Embedded extends Shared {
  overview: Overview;
  analysis: AnalysisView;
  sheets: SheetData[];
  scopes: ScopeView[];
  entries: WrittenOut[];
  documentation: OperatorDoc[];
}

export interface Refusals {
  absent: string;
  namesOnly: string;
}

const MOST_HITS = 200;
const NEEDS_SERVER = /(^|\s)(dtype|shape|attr|scope):(?!:)|\s(-?>|→)\s/i;

const entryOf = ({ box, drawn_as, parent, ...particulars }: WrittenOut): Entry => ({
  id: box.id,
  box,
  drawn_as,
  parent,
  results: () => particulars.outputs.map(({ tensor }) => tensor.name),
  particulars: () => particulars,
});

function matcher(word: string, regex: boolean): (text: string) => boolean {
  if (!regex) return (text) => text.toLowerCase().includes(word.toLowerCase());
  const expression = new RegExp(word, "i");
  return (text) => expression.test(text);
}

class Index {
  private readonly views = new Map<string, () => ScopeView>();
  private readonly drawn = new Map<string, Box>();
  private readonly entries = new Map<string, Entry>();
  private readonly listed: Entry[];
  /** What a called graph holds is listed once, at its first call. */
  private readonly distinct = new Map<string, Entry>();

  constructor(
    readonly data: Embedded,
    private readonly refusals: () => Refusals,
  ) {
    const written = new Map(data.entries.map((each) => [each.box.id, entryOf(each)]));
    for (const columns of data.sheets) {
      const sheet = new Sheet(columns, data, (id) => this.present(written.get(id)));
      for (const { entry, isDrawn, view } of sheet.contents()) {
        this.entries.set(entry.id, entry);
        if (isDrawn) this.drawn.set(entry.id, entry.box);
        if (view) this.views.set(entry.id, view);
      }
    }
    for (const [id, entry] of written) if (!this.entries.has(id)) this.entries.set(id, entry);
    for (const scope of data.scopes) {
      this.views.set(scope.id, () => scope);
      for (const box of scope.boxes) this.drawn.set(box.id, box);
    }
    this.listed = [...this.entries.values()];
    for (const entry of this.listed) {
      const own = entry.id.slice(entry.id.lastIndexOf("/") + 1);
      if (!this.distinct.has(own)) this.distinct.set(own, entry);
    }
  }

  scope(id: string): ScopeView {
    return this.present(this.views.get(id))();
  }

  present<T>(found: T | undefined): T {
    if (found === undefined) throw new ApiError(404, this.refusals().absent);
    return found;
  }

  entry(id: string): Entry {
    return this.present(this.entries.get(id));
  }

  private box(entry: Entry): Box {
    return this.drawn.get(entry.id) ?? entry.box;
  }

  private ancestors({ parent }: Entry): Box[] {
    const found: Box[] = [];
    for (let id = parent; id !== null; id = this.entry(id).parent) found.push(this.box(this.entry(id)));
    return found.reverse();
  }

  /** The switches cannot be changed, so what they hide is shown as the nearest box around it. */
  details(entry: Entry): Details {
    const ancestors = this.ancestors(entry).map(linkOf);
    let shown = entry.drawn_as;
    while (!this.drawn.has(shown) && ancestors.length) shown = ancestors.pop()?.id ?? shown;
    return { ...entry.particulars(), box: this.box(entry), ancestors, drawn_as: shown, hidden_by: null };
  }

  named(name: string): Entry {
    const alike = this.listed.filter((entry) => this.box(entry).name === name);
    return this.present(alike.find((entry) => this.box(entry).kind === "op") ?? alike[0]);
  }

  tensor(key: string): TensorDetails {
    const owner = this.entry(key.slice(0, key.lastIndexOf(":")));
    const link = linkOf(this.box(owner));
    const { inputs, outputs } = owner.particulars();
    const result = outputs.find(({ tensor }) => tensor.key === key);
    if (result)
      return {
        tensor: result.tensor,
        producer: link,
        consumers: result.ends,
        more_consumers: result.more_ends,
      };
    const { tensor } = this.present(inputs.find(({ tensor }) => tensor.key === key));
    return { tensor, producer: null, consumers: [link] };
  }

  /** Every word must be in the name, the type, the label or an output's name; after `op:`, in the type. */
  private test(query: string, regex: boolean): (entry: Entry) => boolean {
    if (NEEDS_SERVER.test(query)) throw new ApiError(422, this.refusals().namesOnly);
    const terms = [...query.matchAll(/(op:(?!:)\s*)?((?:"[^"]*"?|\S)*)/gi)]
      .map(([, typeOnly, quoted]) => ({ typeOnly, word: quoted.replaceAll('"', "") }))
      .filter(({ word }) => word);
    const matching = (scopeLabels: boolean): Entry[] => {
      const tests = terms.map(({ typeOnly, word }) => {
        if (typeOnly) return this.typeTest(word.toLowerCase());
        const matches = matcher(word, regex);
        return (entry: Entry) => {
          const { name, op, kind, detail = "" } = this.box(entry);
          if (kind === "scope") return matches(name) || (scopeLabels && matches(detail));
          return [name, op ?? "", detail].some(matches) || entry.results().some(matches);
        };
      });
      return this.listed.filter(
        (entry) => entry.parent !== null && tests.length > 0 && tests.every((test) => test(entry)),
      );
    };
    // A scope's second line often lists operators, which are better hits themselves.
    const found = new Set(matching(false));
    const nodes = [...found].filter((entry) => this.box(entry).kind !== "scope");
    const holders = new Set(nodes.flatMap((entry) => this.ancestors(entry).map(({ id }) => id)));
    const whole = terms.map(({ word }) => word.toLowerCase()).join(" ");
    const isType = nodes.some((entry) => this.box(entry).op?.toLowerCase() === whole);
    for (const entry of matching(true)) {
      const isWhole = !isType && this.box(entry).detail?.toLowerCase() === whole;
      if (isWhole || !holders.has(entry.id)) found.add(entry);
    }
    return (entry) => found.has(entry);
  }

  private typeTest(word: string): (entry: Entry) => boolean {
    const typeOf = (entry: Entry): string => this.box(entry).op?.toLowerCase() ?? "";
    const isWhole = this.listed.some((entry) => typeOf(entry) === word);
    return (entry) => (isWhole ? typeOf(entry) === word : typeOf(entry).includes(word));
  }

  search(query: string, regex: boolean): ReturnType<ModelSource["search"]> {
    const found = [...this.distinct.values()].filter(this.test(query, regex));
    const whole = query.trim().toLowerCase();
    const rank = (entry: Entry): number => {
      const { name, op } = this.box(entry);
      const byText = name.toLowerCase() === whole ? 0 : op?.toLowerCase() === whole ? 2 : 4;
      return byText + (this.drawn.has(entry.id) ? 0 : 1);
    };
    const best = found.map((entry) => ({ entry, rank: rank(entry) })).sort((a, b) => a.rank - b.rank);
    const hits = best.slice(0, MOST_HITS).map(({ entry }) => {
      const around = this.ancestors(entry).filter(({ origin }, at) => at > 0 && origin !== "repeat");
      return { link: linkOf(this.box(entry)), scope: around.map(({ name }) => name).join("/") };
    });
    return Promise.resolve({ total: found.length, hits });
  }

  marks(query: string, regex: boolean): ReturnType<ModelSource["marks"]> {
    const test = this.test(query, regex);
    const counts = new Map<string, number>();
    for (const entry of this.listed.filter(test)) {
      for (const id of [entry.drawn_as, ...this.ancestors(entry).map(({ id }) => id)])
        counts.set(id, (counts.get(id) ?? 0) + 1);
    }
    return Promise.resolve({ total: [...this.distinct.values()].filter(test).length, counts: [...counts] });
  }
}

export function embeddedSource(data: Promise<Embedded>, refusals: () => Refusals): ModelSource {
  const ready = data.then((arrived) => new Index(arrived, refusals));
  return {
    analysis: async () => (await data).analysis,
    overview: async () => (await data).overview,
    // `deep` only saves requests, and there are none.
    scopes: (ids) => ready.then((index) => ids.map((id) => index.scope(id))),
    details: (which) =>
      ready.then((index) => index.details("id" in which ? index.entry(which.id) : index.named(which.name))),
    tensor: (key) => ready.then((index) => index.tensor(key)),
    search: (query, regex) => ready.then((index) => index.search(query, regex)),
    marks: ({ search }) =>
      ready.then((index) => {
        const { q, regex = false } = index.present(search ?? undefined);
        return index.marks(q, regex);
      }),
    documentation: (id) =>
      ready.then((index) =>
        index.present(index.data.documentation[index.entry(id).particulars().documentation ?? -1]),
      ),
  };
}
