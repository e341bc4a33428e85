/**
 * Bars too narrow to draw one by one. A pixel takes the colour of its longest bar, and is as strong as it is full, so
 * that scattered short events do not look like a busy thread.
 */

interface Run {
  x: number;
  width: number;
  fill: string;
  opacity: number;
}

/** Few, so that neighbours merge. The faintest still shows. */
const OPACITIES = [0.3, 0.5, 0.75, 1];

export class PixelRow {
  private readonly covered: Float32Array;
  private readonly longest: Float32Array;
  private readonly fills: (string | undefined)[];

  constructor(width: number) {
    const pixels = Math.max(0, Math.ceil(width)) + 1;
    this.covered = new Float32Array(pixels);
    this.longest = new Float32Array(pixels);
    this.fills = new Array(pixels);
  }

  add(left: number, right: number, fill: string): void {
    const first = Math.floor(left);
    for (let x = first; x === first || x < right; x++) {
      const part = Math.min(right, x + 1) - Math.max(left, x);
      this.covered[x]! += part;
      if (part < this.longest[x]!) continue;
      this.longest[x] = part;
      this.fills[x] = fill;
    }
  }

  runs(): Run[] {
    const runs: Run[] = [];
    this.fills.forEach((fill, x) => {
      if (!fill) return;
      const opacity = OPACITIES[Math.floor(this.covered[x]! * OPACITIES.length)] ?? 1;
      const last = runs.at(-1);
      if (last && last.x + last.width === x && last.fill === fill && last.opacity === opacity) last.width++;
      else runs.push({ x, width: 1, fill, opacity });
    });
    return runs;
  }
}
