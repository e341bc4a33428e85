import { batch } from "@preact/signals";
import { Button, Choice, Menu, Search, Switch, Toggle, Toolbar } from "../parts/controls";
import { useStore } from "../store";
import type { Navigator } from "./navigator";
import type { Kind } from "./subject";
import { exportSvg } from "./svg";
import type { Grouping } from "./tree";

const GROUPINGS: [Grouping, string][] = [
  ["module", "Module"],
  ["processor", "Processor"],
  ["partition", "Partition"],
  ["nothing", "Nothing"],
];

const named = <T extends string>(names: T[]) => names.map((name) => [name, name] as const);

export function GraphToolbar({ navigator }: { navigator: Navigator }) {
  const { subject } = navigator;
  const { ops } = useStore();
  const chooseKind = (kind: Kind) =>
    batch(() => {
      if (kind === "Partitioned") subject.grouping.value = "partition";
      else if (subject.kind.value === "Partitioned") subject.grouping.value = "module";
      subject.kind.value = kind;
    });
  const choosePartition = (partition: string | null) => {
    subject.partition.value = partition;
    navigator.reveal(subject.kept.value?.[0] ?? null);
  };
  return (
    <Toolbar>
      <Switch label="Graph" options={named(subject.kinds)} value={subject.kind.value} onChange={chooseKind} />
      <Choice
        label="Colour"
        options={named(subject.colours.value)}
        value={subject.colour.value}
        onChange={(name) => {
          subject.chosenColour.value = name;
        }}
      />
      <Finder navigator={navigator} />
      <Menu label="View">
        <Choice
          label="Group by"
          options={GROUPINGS}
          value={subject.grouping.value}
          onChange={(grouping) => {
            subject.grouping.value = grouping;
          }}
        />
        {subject.partitions.value.length > 1 && (
          <Choice<string | null>
            label="Partition"
            options={[[null, "All"], ...named(subject.partitions.value)]}
            value={subject.partition.value}
            onChange={choosePartition}
          />
        )}
        {ops.value.some((op) => op.critical) && <Toggle label="Critical path" state={subject.showsPath} />}
        <Toggle label="Full names" state={subject.fullNames} />
        <Toggle label="Shapes on edges" state={subject.showsShapes} />
      </Menu>
    </Toolbar>
  );
}

export function GraphActions({ navigator }: { navigator: Navigator }) {
  const picture = navigator.picture.value;
  const hottest = navigator.hottest();
  return (
    <div class="qp-graph-actions">
      <Button label="Hottest" disabled={!hottest} onClick={() => navigator.goTo(hottest)} />
      <Button label="Fit" onClick={() => navigator.fit()} />
      <Button label="Expand all" onClick={() => navigator.expandAll()} />
      <Button label="Collapse all" onClick={() => navigator.collapseAll()} />
      <Button label="Export SVG" disabled={navigator.isBusy.value} onClick={() => picture && exportSvg(picture)} />
    </div>
  );
}

function Finder({ navigator }: { navigator: Navigator }) {
  const { query, matches } = navigator.subject;
  const found = matches.value;
  const at = found.indexOf(navigator.cursor.value!);
  const tally = at < 0 ? `${found.length} found` : `${at + 1} of ${found.length}`;
  return (
    <div class="qp-graph-finder">
      <Search
        label="Search the graph"
        text={query}
        onEnter={() => navigator.goTo(found[(at + 1) % found.length] ?? null)}
      />
      {query.value.trim() && <output class="qp-muted">{tally}</output>}
    </div>
  );
}
