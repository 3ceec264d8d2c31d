import { describe, expect, test } from "vitest";
import { END_MARGIN, LEGIBLE, SIDE_MARGIN } from "../../scene/room";
import { firstLook, fitted, held, inverse, MARGIN, nudged, onScreen, showing } from "./framing";

const SCREEN = { width: 1000, height: 600 };
const STILL = { x: 0, y: 0, k: 1 };
const rect = (x, y, width, height) => ({ x, y, width, height });

function isInView(area, pose) {
  const { x, y, width, height } = onScreen(area, pose);
  const least = END_MARGIN - 1e-6;
  return Math.min(x, y, SCREEN.width - x - width, SCREEN.height - y - height) >= least;
}

test("a pose's inverse leads back", () => {
  const [pose, area] = [{ x: 30, y: -8, k: 0.25 }, rect(4, 8, 100, 40)];
  expect(onScreen(onScreen(area, pose), inverse(pose))).toEqual(area);
});

describe("fitting", () => {
  test.each([rect(0, 0, 5000, 100), rect(-70, 900, 300, 650_000)])("shows all of %j", (area) => {
    const pose = fitted(area, SCREEN);
    expect(isInView(area, pose)).toBe(true);
    const { width, height } = onScreen(area, pose);
    expect(
      Math.min(SCREEN.width - width - END_MARGIN - SIDE_MARGIN, SCREEN.height - height - 2 * END_MARGIN),
    ).toBeCloseTo(0);
  });

  test.each([rect(0, 0, 60, 26), rect(0, 0, 0, 0)])("hardly enlarges %j", (area) => {
    expect(fitted(area, SCREEN).k).toBe(1.2);
  });

  test("gives a usable pose on a canvas with no size", () => {
    const pose = fitted(rect(0, 0, 100, 100), { width: 0, height: 0 });
    expect(pose.k).toBeGreaterThan(0);
    expect(Object.values(pose).every(Number.isFinite)).toBe(true);
  });
});

describe("the first look", () => {
  test("is the whole of a picture that can be read whole", () => {
    const bounds = rect(0, 0, 400, 680);
    expect(firstLook(bounds, rect(0, 0, 80, 26), SCREEN, "down")).toEqual(fitted(bounds, SCREEN));
  });

  test("going right, is the start of a picture that would be small", () => {
    const start = rect(10, 160, 80, 26);
    const pose = firstLook(rect(0, 0, 2400, 400), start, SCREEN, "right");
    expect(pose.k).toBe(LEGIBLE);
    expect(isInView(start, pose)).toBe(true);
  });

  test.each([
    ["down", rect(0, 0, 400, 50_000), rect(160, 10, 80, 26)],
    ["right", rect(0, 0, 50_000, 400), rect(10, 160, 80, 26)],
    ["down", rect(0, 0, 9000, 50_000), rect(8800, 10, 80, 26)],
  ])("is the start of a long one, going %s", (direction, bounds, start) => {
    const pose = firstLook(bounds, start, SCREEN, direction);
    expect(pose.k).toBe(LEGIBLE);
    expect(isInView(start, pose)).toBe(true);
  });
});

describe("a box that is opened or closed", () => {
  const [now, before] = [rect(500, 700, 100, 40), rect(200, 100, 400, 300)];

  test("keeps its corner", () => {
    expect(onScreen(now, held(now, before, 2))).toMatchObject({ x: 200, y: 100 });
    expect(held(now, before, 2, { x: 210, y: 110 })).toEqual(held(now, before, 2));
  });

  test("comes under a pointer that it would have left", () => {
    expect(onScreen(now, held(now, before, 2, { x: 210, y: 380 }))).toMatchObject({ x: 200, y: 340 });
  });
});

describe("bringing a box into view", () => {
  test("moves nothing if it is there", () => {
    expect(nudged(rect(100, 100, 80, 26), SCREEN, STILL)).toEqual(STILL);
    expect(showing(rect(100, 100, 80, 26), SCREEN, STILL)).toBe(STILL);
  });

  test("moves as little as it can", () => {
    expect(nudged(rect(100, 600, 80, 26), SCREEN, STILL)).toEqual({ ...STILL, y: -26 - MARGIN });
  });

  test("shows the corner of one that is too large", () => {
    const area = rect(3000, 3000, 2000, 2000);
    expect(onScreen(area, nudged(area, SCREEN, STILL))).toMatchObject({ x: MARGIN, y: MARGIN });
  });

  test("zooms in until it can be read", () => {
    const area = rect(4000, 9000, 80, 26);
    const pose = showing(area, SCREEN, { ...STILL, k: 0.01 });
    expect(pose.k).toBe(LEGIBLE);
    expect(isInView(area, pose)).toBe(true);
  });
});
