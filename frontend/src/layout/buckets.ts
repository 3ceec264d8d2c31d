/** Indices grouped by a key: those with key `k` are `list[start[k]]` up to `list[start[k + 1]]`. */
export interface Buckets {
  start: Int32Array;
  list: Int32Array;
}

/** Groups the indices of `keys`, leaving out negative keys. Within a key they follow `sequence`, or ascend. */
export function bucket(keys: ArrayLike<number>, keyCount: number, sequence?: ArrayLike<number>): Buckets {
  const start = new Int32Array(keyCount + 1);
  for (let i = 0; i < keys.length; i++) if (keys[i] >= 0) start[keys[i]]++;
  for (let key = 1; key <= keyCount; key++) start[key] += start[key - 1];
  const list = new Int32Array(start[keyCount]);
  for (let i = (sequence ?? keys).length - 1; i >= 0; i--) {
    const index = sequence ? sequence[i] : i;
    if (keys[index] >= 0) list[--start[keys[index]]] = index;
  }
  return { start, list };
}

export function sizeOf({ start }: Buckets, key: number): number {
  return start[key + 1] - start[key];
}

export function members({ start, list }: Buckets, key: number): Int32Array {
  return list.subarray(start[key], start[key + 1]);
}

/** Finds a set's representative in a union-find forest, shortening the path on the way. */
export function findRoot(forest: Int32Array, member: number): number {
  let at = member;
  while (forest[at] !== at) {
    forest[at] = forest[forest[at]];
    at = forest[at];
  }
  return at;
}

export function identity(length: number): Int32Array {
  const numbers = new Int32Array(length);
  for (let i = 0; i < length; i++) numbers[i] = i;
  return numbers;
}
