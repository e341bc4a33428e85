import { describe, expect, test } from "vitest";
import { type Layout, layOut } from "./nest";

type Pair = [number, number];
const SEEDS = Array.from({ length: 40 }, (_, seed) => seed + 1);
const SLACK = 0.01;

function generator(seed: number): (below: number) => number {
  let state = seed * 7919;
  return (below) => {
    state = (state * 48271) % 2147483647;
    return state % below;
  };
}

function run(parent: number[], edges: Pair[], size = (_: number): Pair => [80, 40]): Layout {
  const sizes = parent.map((_, box) => size(box));
  return layOut({
    parent: Int32Array.from(parent),
    width: Float64Array.from(sizes, ([width]) => width),
    height: Float64Array.from(sizes, ([, height]) => height),
    from: Int32Array.from(edges, ([from]) => from),
    to: Int32Array.from(edges, ([, to]) => to),
  });
}

/** Groups hold runs of boxes, so edges that go forward make no cycle at any level. */
function randomGraph(seed: number, cyclic: boolean) {
  const random = generator(seed);
  const parent = [-1];
  for (let box = 1, holder = 0; box < 10 + 2 * seed; box++) {
    parent.push(holder);
    if (random(6) === 0) holder = box;
    else if (holder && random(4) === 0) holder = parent[holder]!;
  }
  const leaves = [...parent.keys()].filter((box) => !parent.includes(box));
  const edges = Array.from({ length: 2 * leaves.length }, (): Pair => {
    const from = random(leaves.length);
    const to = cyclic ? random(leaves.length) : from + 1 + random(random(3) ? 2 : 20);
    return [leaves[from]!, leaves[to] ?? leaves[from]!];
  }).filter(([from, to]) => from !== to);
  return { parent, leaves, edges, layout: run(parent, edges, () => [40 + random(160), 20 + random(40)]) };
}

const rectOf = ({ x, y, width, height }: Layout, box: number) => ({
  left: x[box]!,
  top: y[box]!,
  right: x[box]! + width[box]!,
  bottom: y[box]! + height[box]!,
});
type Rect = ReturnType<typeof rectOf>;

const overlap = (a: Rect, b: Rect) =>
  a.left < b.right - SLACK && b.left < a.right - SLACK && a.top < b.bottom - SLACK && b.top < a.bottom - SLACK;

function routeOf({ points, starts }: Layout, edge: number): Pair[] {
  const flat = points.subarray(starts[edge], starts[edge + 1]);
  return Array.from({ length: flat.length / 2 }, (_, at) => [flat[2 * at]!, flat[2 * at + 1]!]);
}

const middleOf = (layout: Layout, box: number) => layout.x[box]! + layout.width[box]! / 2;
const flat = (count: number) => [-1, ...Array(count).fill(0)];

describe.each([false, true])("with cycles: %s", (cyclic) => {
  const graphs = SEEDS.map((seed) => randomGraph(seed, cyclic));

  test("siblings do not overlap", () => {
    for (const { parent, layout } of graphs) {
      const collides = (a: number) =>
        parent.some((holder, b) => b < a && holder === parent[a] && overlap(rectOf(layout, a), rectOf(layout, b)));
      expect([...parent.keys()].filter(collides)).toEqual([]);
    }
  });

  test("groups contain their children", () => {
    for (const { parent, layout } of graphs) {
      for (let box = 1; box < parent.length; box++) {
        const [inner, outer] = [rectOf(layout, box), rectOf(layout, parent[box]!)];
        const margins = [
          inner.left - outer.left,
          outer.right - inner.right,
          inner.top - outer.top,
          outer.bottom - inner.bottom,
        ];
        expect(Math.min(...margins)).toBeGreaterThan(0);
      }
    }
  });

  test("edges join their ends and run through no box", () => {
    for (const { leaves, edges, layout } of graphs) {
      for (const [edge, [from, to]] of edges.entries()) {
        const route = routeOf(layout, edge);
        const ends = [middleOf(layout, from), rectOf(layout, from).bottom, middleOf(layout, to), layout.y[to]!];
        expect([...route[0]!, ...route.at(-1)!]).toEqual(ends.map((value) => expect.closeTo(value, 1)));
        const stretches = route.slice(1).map(([x1, y1], at) => {
          const [x0, y0] = route[at]!;
          return { left: Math.min(x0, x1), right: Math.max(x0, x1), top: Math.min(y0, y1), bottom: Math.max(y0, y1) };
        });
        expect(leaves.filter((box) => stretches.some((stretch) => overlap(stretch, rectOf(layout, box))))).toEqual([]);
      }
    }
  });
});

test("edges only ever go down where there is no cycle", () => {
  for (const { edges, layout } of SEEDS.map((seed) => randomGraph(seed, false))) {
    for (const edge of edges.keys()) {
      const heights = routeOf(layout, edge).map(([, y]) => Math.round(y * 100));
      expect(heights).toEqual(heights.toSorted((a, b) => a - b));
    }
  }
});

test("a box that is the only reader of its only source lies straight beneath it", () => {
  let chains = 0;
  for (const seed of SEEDS) {
    const random = generator(seed);
    const edges = Array.from({ length: 60 }, (): Pair => {
      const from = 1 + random(50);
      return [from, from + 1 + random(8)];
    });
    const layout = run(flat(60), edges, () => [40 + random(160), 40]);
    for (const [from, to] of edges) {
      if (edges.filter((edge) => edge[0] === from || edge[1] === to).length > 1) continue;
      expect(middleOf(layout, to)).toBeCloseTo(middleOf(layout, from));
      chains++;
    }
  }
  expect(chains).toBeGreaterThan(100);
});

test("a chain stays straight through the borders of groups", () => {
  const layout = run(
    [-1, 0, 0, 2, 2, 2, 0],
    [
      [1, 4],
      [3, 5],
      [4, 5],
      [5, 6],
    ],
  );
  expect(middleOf(layout, 4)).toBeCloseTo(middleOf(layout, 1));
  expect(middleOf(layout, 6)).toBeCloseTo(middleOf(layout, 5));
});

test("a source sits just above its reader", () => {
  const { y } = run(flat(5), [
    [2, 3],
    [3, 4],
    [4, 5],
    [1, 5],
  ]);
  expect(y[1]).toBe(y[4]);
});

test("a very deep graph with a tensor that every box reads stays narrow", () => {
  const count = 20_000;
  const chain = Array.from({ length: count - 2 }, (_, at): Pair => [at + 2, at + 3]);
  const layout = run(flat(count), [...chain, ...chain.map(([to]): Pair => [1, to])]);
  expect(layout.width[0]).toBeLessThan(200);
});
