import type { Finding } from "../data/types";
import { percent } from "../data/units";
import { Blocks, Tiles } from "../parts/Blocks";
import { useStore } from "../store";

const TOP_FINDINGS = 3;

export function Summary() {
  const store = useStore();
  const { caption, tiles, findings, summary } = store.workload.value;
  const rest = findings.slice(TOP_FINDINGS);
  return (
    <div class="qp-page">
      <Tiles tiles={tiles} />
      <p class="qp-muted qp-caption">{caption}</p>
      <Findings findings={findings.slice(0, TOP_FINDINGS)} />
      {rest.length > 0 && (
        <details>
          <summary>{rest.length} more</summary>
          <Findings findings={rest} />
        </details>
      )}
      <Blocks blocks={summary} />
    </div>
  );
}

function Findings({ findings }: { findings: Finding[] }) {
  const store = useStore();
  return findings.map(({ rule, message, advice, ops, share }) => (
    <button key={rule + message} type="button" class="qp-finding" onClick={() => store.select(ops)}>
      <b>{percent(share)}</b>
      <span>
        {message} <span class="qp-muted">{advice}</span>
      </span>
    </button>
  ));
}
