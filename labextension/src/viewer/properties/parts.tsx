/** The pieces that the panel is built from. */

import { useSignal } from "@preact/signals";
import type { ComponentChild, ComponentChildren } from "preact";
import type { Maybe } from "../data/types";
import { count, MISSING } from "../data/units";

export function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section aria-label={title}>
      <h4>{title}</h4>
      {children}
    </section>
  );
}

export type Fact = readonly [name: string, value: Maybe<string> | undefined, detail?: Maybe<string>];

/** Unknown facts are left out, and so is a section with none. */
export function Facts({ title, facts, children }: { title?: string; facts: Fact[]; children?: ComponentChildren }) {
  const known = facts.filter(([, value]) => value && value !== MISSING);
  if (known.length === 0) return null;
  const list = (
    <dl class="qp-facts">
      {known.map(([name, value, detail]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>
            {value} {detail && <span class="qp-muted">{detail}</span>}
          </dd>
        </div>
      ))}
    </dl>
  );
  if (!title) return list;
  return (
    <Section title={title}>
      {list}
      {children}
    </Section>
  );
}

export function Link({ text, onClick }: { text: string; onClick: () => void }) {
  return (
    <button type="button" class="qp-link qp-path" title={text} onClick={onClick}>
      <bdi>{text}</bdi>
    </button>
  );
}

const MORE = 100;

/** A partition can hold thousands of nodes, so a list starts short. */
export function List<Item>(props: { items: readonly Item[]; first: number; show: (item: Item) => ComponentChild }) {
  const limit = useSignal(props.first);
  const hidden = props.items.length - limit.value;
  const extend = () => {
    limit.value += MORE;
  };
  return (
    <ul>
      {props.items.slice(0, limit.value).map((item, index) => (
        <li key={index}>{props.show(item)}</li>
      ))}
      {hidden > 0 && (
        <li>
          <Link text={`${count(hidden)} more…`} onClick={extend} />
        </li>
      )}
    </ul>
  );
}
