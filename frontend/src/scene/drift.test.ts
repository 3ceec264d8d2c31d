import { expect, test } from "vitest";
import { driftOf, driftText } from "./drift";
import type { SceneBox } from "./types";

const drift = (moved: number, before: number, measured = 1, unmeasured = 0) => ({
  moved,
  before,
  measured,
  unmeasured,
});

test("a figure says when it is partial, unknown or from zero", () => {
  const figures = [
    drift(1, 400),
    drift(0, 0),
    drift(1, 0),
    drift(1, 400, 1, 1),
    drift(0, 0, 0, 2),
    drift(1, 1e16),
  ];
  expect(figures.map(driftText)).toEqual(["5%", "0%", "∞", "5%*", "?", "<0.0001%"]);
});

test("the members of a repeat count as one vector, and not as an average", () => {
  const members = [{ drift: drift(9, 9) }, { drift: drift(0, 91) }, {}];
  expect(driftOf({ members } as unknown as SceneBox)).toEqual(drift(9, 100, 2));
  expect(driftOf({ members: [{}] } as unknown as SceneBox)).toBeUndefined();
});
