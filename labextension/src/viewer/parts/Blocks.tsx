/** Tiles, sheets and charts that Python has prepared. */

import type { Block, Sheet, Tile } from "../data/types";
import { useStore } from "../store";
import { Chart } from "./Chart";
import { Bar } from "./controls";

const NAMES = new Set(["op", "module", "node", "tensor"]); // headings of columns that may be cut to fit

export function Blocks({ blocks }: { blocks: Block[] }) {
  const store = useStore();
  const pick = ({ op }: Record<string, unknown>) => {
    if (typeof op === "string" && store.opsByName.value.has(op)) store.select([op]);
  };
  return (
    <div class="qp-cards">
      {blocks.map((block, index) => {
        if ("tiles" in block) return <Tiles key={index} tiles={block.tiles} />;
        if ("sheet" in block) return <SheetCard key={index} sheet={block.sheet} />;
        return (
          <section key={index} class="qp-card">
            <Chart spec={block.chart} theme={store.theme.value} fill onPick={pick} />
          </section>
        );
      })}
    </div>
  );
}

export function Tiles({ tiles }: { tiles: Tile[] }) {
  return (
    <dl class="qp-tiles">
      {tiles.map(({ label, value, detail }) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd class="qp-figure">{value}</dd>
          <dd class="qp-muted">{detail}</dd>
        </div>
      ))}
    </dl>
  );
}

function SheetCard({ sheet }: { sheet: Sheet }) {
  const store = useStore();
  const longest = Math.max(...sheet.rows.map((row) => row.share ?? 0));
  const align = (column: number) => (column >= sheet.first_figure ? "qp-number" : "qp-text");
  const isWide = sheet.header.length > 5 || sheet.first_figure > 2;
  return (
    <section class={isWide ? "qp-card qp-wide" : "qp-card"}>
      <h3>{sheet.title}</h3>
      <p class="qp-muted">{sheet.caption}</p>
      <div class="qp-sheet">
        <table>
          <thead>
            <tr>
              {sheet.header.map((text, column) => (
                <th key={column} class={align(column)}>
                  {text}
                </th>
              ))}
              {longest > 0 && <td />}
            </tr>
          </thead>
          <tbody>
            {sheet.rows.map(({ cells, share, ops }, index) => (
              <tr
                key={index}
                class={ops.length && ops.every((op) => store.selected.value.has(op)) ? "qp-selected" : ""}
              >
                {cells.map((text, column) => (
                  <td key={column} class={align(column)}>
                    <Cell text={text} isName={NAMES.has(sheet.header[column]!)} ops={column === 0 ? ops : []} />
                  </td>
                ))}
                {longest > 0 && <td class="qp-bar-cell">{share != null && <Bar share={share / longest} />}</td>}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </section>
  );
}

function Cell({ text, isName, ops }: { text: string; isName: boolean; ops: string[] }) {
  const store = useStore();
  const look = isName ? "qp-path" : "";
  const content = ops.length ? (
    <button type="button" class={`qp-link ${look}`} onClick={() => store.select(ops)}>
      <bdi>{text}</bdi>
    </button>
  ) : (
    <span class={look}>
      <bdi>{text}</bdi>
    </span>
  );
  return isName ? (
    <div class="qp-shrinks" title={text}>
      {content}
    </div>
  ) : (
    content
  );
}
