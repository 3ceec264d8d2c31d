/** In characters of keys and items of solutions: a few tens of megabytes. */
const CAPACITY = 1_000_000;

export interface Solution {
  /** Roughly how much memory it holds. */
  weight: number;
}

/** Solutions by the exact text of their problem, the least recently used first. */
export class LayoutCache {
  /** How many problems had to be solved so far. */
  solved = 0;
  weight = 0;
  private readonly entries = new Map<string, { solution: Solution; used: number }>();
  private generation = 0;

  constructor(private readonly capacity = CAPACITY) {}

  /** `solve` receives a number that no other solution has, for use in later keys. */
  remember<T extends Solution>(key: string, solve: (id: number) => T): T {
    let entry = this.entries.get(key);
    if (entry?.used === this.generation) return entry.solution as T;
    if (entry) {
      this.entries.delete(key);
      entry.used = this.generation;
    } else {
      entry = { solution: solve(this.solved++), used: this.generation };
      this.weight += key.length + entry.solution.weight;
    }
    this.entries.set(key, entry);
    return entry.solution as T;
  }

  /** Called between layouts, so that one layout never solves a problem twice. */
  trim(): void {
    this.generation++;
    for (const [key, { solution }] of this.entries) {
      if (this.weight <= this.capacity) break;
      this.entries.delete(key);
      this.weight -= key.length + solution.weight;
    }
  }
}
