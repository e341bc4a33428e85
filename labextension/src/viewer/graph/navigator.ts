/** Moves through a graph: which groups are open, where the camera is, and which box has the cursor. */

import { batch, computed, effect, signal, untracked } from "@preact/signals";
import type { Maybe } from "../data/types";
import type { Point, Size } from "../parts/Surface";
import type { Store } from "../store";
import { type Camera, centred, fitted, isInView, LEGIBLE, panned, toGraph, toScreen, zoomed } from "./camera";
import { colour } from "./colours";
import type { Picture } from "./draw";
import type { LayoutClient } from "./layout/client";
import { HEADER } from "./layout/level";
import { hottestBox, hottestSpot, openingGroups } from "./opening";
import { type Figure, Scene } from "./scene";
import type { Subject } from "./subject";
import { type Box, isGroup, lineage, stepsIn, type Tree } from "./tree";

export class Navigator {
  /** The newest scene that has been laid out. */
  readonly scene = signal<Maybe<Scene>>(null);
  readonly failure = signal("");
  readonly camera = signal<Camera>({ x: 0, y: 0, scale: 1 });
  readonly view = signal<Size>({ width: 0, height: 0 });
  private readonly opened = signal<Maybe<{ tree: Tree; groups: ReadonlySet<Box> }>>(null);
  /** The box picked here, for as long as the selection that it made stands. */
  private readonly picked = signal<Maybe<{ box: Box; tree: Tree; ops: readonly string[] }>>(null);
  /** Where to point the camera once the wanted scene is laid out. */
  private aim: Maybe<(scene: Scene) => void> = null;

  private readonly opening = computed(() => {
    const [tree, costs] = [this.subject.tree.value, this.subject.costs.value];
    return untracked(() => openingGroups(tree, costs, this.subject.scale.value));
  });
  private readonly open = computed(() => {
    const opened = this.opened.value;
    return opened?.tree === this.subject.tree.value ? opened.groups : this.opening.value;
  });
  private readonly wanted = computed(
    () => new Scene(this.subject.tree.value, this.open.value, this.subject.wording.value),
  );
  readonly isBusy = computed(() => this.scene.value !== this.wanted.value && !this.failure.value);

  private readonly ownPick = computed(() => {
    const picked = this.picked.value;
    if (picked?.tree !== this.subject.tree.value) return null;
    const [{ box, ops }, selected] = [picked, this.store.selected.value];
    const hasSameOps = ops.length === selected.size && ops.every((op) => selected.has(op));
    return hasSameOps && this.store.node.value === (box.step?.node?.node ?? null) ? box : null;
  });
  readonly cursor = computed(() => this.ownPick.value ?? this.subject.selected.value[0] ?? null);

  readonly colouring = computed(() => {
    return this.scene.value && colour(this.scene.value, this.subject.colour.value, this.store.theme.value);
  });
  readonly picture = computed((): Maybe<Picture> => {
    const { subject } = this;
    const [scene, pick, kept] = [this.scene.value, this.ownPick.value, subject.kept.value];
    if (!scene) return null;
    const figures = (boxes: Box[]) => new Set(boxes.flatMap((box) => scene.figureOf(box) ?? []));
    return {
      scene,
      colouring: this.colouring.value!,
      theme: this.store.theme.value,
      selected: figures(pick && !pick.step?.op ? [pick] : subject.selected.value),
      matches: figures(subject.matches.value),
      kept: kept && figures(kept),
      showsPath: subject.showsPath.value,
      showsShapes: subject.showsShapes.value,
    };
  });

  constructor(
    private readonly store: Store,
    readonly subject: Subject,
  ) {}

  /** Returns a function that stops it. */
  start(client: LayoutClient): () => void {
    const stopFollowing = effect(() => {
      const [first] = this.subject.selected.value;
      if (first && !this.ownPick.value) untracked(() => this.reveal(first));
    });
    const stopLayingOut = effect(() => {
      const scene = this.wanted.value;
      client.request(
        scene.request(),
        (layout) => {
          scene.place(layout);
          this.show(scene);
        },
        (reason) => {
          this.failure.value = reason;
        },
      );
    });
    return () => {
      stopFollowing();
      stopLayingOut();
      client.close();
    };
  }

  figureAt(screen: Point): Figure | undefined {
    return this.scene.value?.figureAt(toGraph(this.camera.value, screen));
  }

  select(box: Maybe<Box>): void {
    const steps = box?.step ? [box.step] : box ? stepsIn(box) : [];
    const ops = box && !box.step ? this.subject.costs.value.opsIn(box) : steps.flatMap((step) => step.op ?? []);
    const names = ops.map((op) => op.op);
    batch(() => {
      this.picked.value = box && { box, tree: this.subject.tree.value, ops: names };
      this.store.select(names, box?.step?.node?.node ?? null);
    });
  }

  /** Opens the groups around a box, and centres it at a legible size. */
  reveal(box: Maybe<Box>): void {
    if (!box) return;
    const closed = lineage(box).filter((group) => group !== box && group.parent && !this.open.value.has(group));
    this.aim = (scene) => this.centre(scene, box);
    if (closed.length) this.setOpen([...this.open.value, ...closed]);
    else if (!this.isBusy.value) this.show(this.scene.value);
  }

  goTo(box: Maybe<Box>): void {
    if (!box) return;
    this.select(box);
    this.reveal(box);
  }

  hottest(): Maybe<Box> {
    return hottestBox(this.subject.costs.value, this.subject.scale.value);
  }

  /** The group's header stays where it is on the screen. */
  toggle(box: Box): void {
    const figure = this.scene.value?.figureOf(box);
    if (!figure || !isGroup(box)) return;
    const before = toScreen(this.camera.value, figure);
    const middle = Math.max(0, Math.min(this.view.value.width, before.x + before.width / 2));
    this.aim = (scene) => {
      const { scale } = this.camera.value;
      const { x, y, width } = scene.figureOf(box) ?? scene.bounds;
      this.camera.value = { x: middle - (x + width / 2) * scale, y: Math.max(0, before.y) - y * scale, scale };
    };
    const others = [...this.open.value].filter((group) => group !== box);
    this.setOpen(this.open.value.has(box) ? others : [...others, box]);
  }

  expandAll(): void {
    this.aim = (scene) => this.centre(scene, this.cursor.value ?? hottestSpot(scene));
    this.setOpen(this.subject.tree.value.boxes.filter(isGroup));
  }

  collapseAll(): void {
    this.aim = (scene) => this.centre(scene, this.cursor.value ?? hottestSpot(scene));
    this.setOpen([]);
  }

  fit(): void {
    this.aim = (scene) => {
      this.camera.value = fitted(scene.bounds, this.view.value);
    };
    if (!this.isBusy.value) this.show(this.scene.value);
  }

  pan(x: number, y: number): void {
    const scene = this.scene.value;
    if (scene) this.camera.value = panned(this.camera.value, { x, y }, scene.bounds, this.view.value);
  }

  zoom(factor: number, about: Point): void {
    const scene = this.scene.value;
    if (scene)
      this.camera.value = zoomed(this.camera.value, factor, about, fitted(scene.bounds, this.view.value).scale / 2);
  }

  /** The middle of the view stays in the middle, and the cursor stays in view. */
  resize(view: Size): void {
    const [before, camera] = [this.view.value, this.camera.value];
    const figure = this.scene.value?.figureOf(this.cursor.value);
    batch(() => {
      this.view.value = view;
      this.pan((view.width - before.width) / 2, (view.height - before.height) / 2);
      if (figure && isInView(toScreen(camera, figure), before)) this.keepInView(figure);
    });
  }

  keepInView(figure: Figure): void {
    const top = toScreen(this.camera.value, { ...figure, height: figure.isOpen ? HEADER : figure.height });
    if (!isInView(top, this.view.value)) this.centre(this.scene.value!, figure.box);
  }

  private setOpen(groups: Box[]): void {
    this.opened.value = { tree: this.subject.tree.value, groups: new Set(groups) };
  }

  private show(scene: Maybe<Scene>): void {
    if (!scene) return;
    batch(() => {
      if (this.aim) this.aim(scene);
      else if (scene.tree !== this.scene.value?.tree) this.centre(scene, hottestSpot(scene));
      else this.holdStill(this.scene.value, scene);
      this.aim = null;
      this.scene.value = scene;
    });
  }

  /** When boxes change size, the one nearest the middle of the view stays where it is. */
  private holdStill(before: Scene, after: Scene): void {
    const [{ x, y, scale }, { width, height }] = [this.camera.value, this.view.value];
    const middle = toGraph(this.camera.value, { x: width / 2, y: height / 2 });
    const distance = (figure: Figure) => Math.hypot(figure.x - middle.x, figure.y - middle.y);
    const old = before.figures.reduce((a, b) => (distance(b) < distance(a) ? b : a));
    const moved = after.figureOf(old.box)!;
    this.camera.value = { x: x + (old.x - moved.x) * scale, y: y + (old.y - moved.y) * scale, scale };
  }

  /** With no box, the graph's first step is shown. */
  private centre(scene: Scene, box: Maybe<Box>): void {
    const first = scene.figures.reduce((a, b) => (a.isOpen || (!b.isOpen && b.y < a.y) ? b : a));
    const { x, y, width } = scene.figureOf(box) ?? first;
    const kept = scene.tree === this.scene.value?.tree ? this.camera.value.scale : 0;
    const scale = Math.max(LEGIBLE, kept, fitted(scene.bounds, this.view.value).scale);
    this.camera.value = centred({ x: x + width / 2, y: y + HEADER }, scale, scene.bounds, this.view.value);
  }
}
