/** The controls of a toolbar. */

import type { Signal } from "@preact/signals";
import type { ComponentChildren } from "preact";

export function Toolbar({ children }: { children: ComponentChildren }) {
  return <div class="qp-toolbar">{children}</div>;
}

export function Button(props: { label: string; title?: string; disabled?: boolean; onClick: () => void }) {
  return (
    <button type="button" class="qp-button" title={props.title} disabled={props.disabled} onClick={props.onClick}>
      {props.label}
    </button>
  );
}

export function Toggle({ label, state }: { label: string; state: Signal<boolean> }) {
  const flip = () => {
    state.value = !state.value;
  };
  return (
    <button type="button" class="qp-button" aria-pressed={state.value} onClick={flip}>
      {label}
    </button>
  );
}

interface ChoiceProps<T> {
  label: string;
  options: readonly (readonly [value: T, text: string])[];
  value: T;
  onChange: (value: T) => void;
}

/** A drop-down list. */
export function Choice<T>({ label, options, value, onChange }: ChoiceProps<T>) {
  return (
    <label class="qp-choice">
      <span>{label}</span>
      <select
        aria-label={label}
        value={options.findIndex(([option]) => option === value)}
        onChange={(event) => onChange(options[Number(event.currentTarget.value)]![0])}
      >
        {options.map(([, text], index) => (
          <option key={index} value={index}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

/** A few options, all in view. */
export function Switch<T>({ label, options, value, onChange }: ChoiceProps<T>) {
  return (
    <fieldset class="qp-switch" aria-label={label}>
      {options.map(([option, text]) => (
        <button
          key={text}
          type="button"
          class="qp-button"
          aria-pressed={option === value}
          onClick={() => onChange(option)}
        >
          {text}
        </button>
      ))}
    </fieldset>
  );
}

export function Search({ label, text, onEnter }: { label: string; text: Signal<string>; onEnter?: () => void }) {
  return (
    <input
      type="search"
      class="qp-input"
      aria-label={label}
      placeholder={label}
      value={text.value}
      onInput={(event) => {
        text.value = event.currentTarget.value;
      }}
      onKeyDown={(event) => event.key === "Enter" && onEnter?.()}
    />
  );
}

/** Controls that are needed less often, behind a button. */
export function Menu({ label, children }: { label: string; children: ComponentChildren }) {
  const close = (menu: HTMLDetailsElement) => menu.removeAttribute("open");
  return (
    <details
      class="qp-menu"
      onKeyDown={(event) => event.key === "Escape" && close(event.currentTarget)}
      onFocusOut={(event) => event.currentTarget.contains(event.relatedTarget as Node) || close(event.currentTarget)}
    >
      <summary class="qp-button">{label}</summary>
      <div class="qp-menu-items" tabIndex={-1}>
        {children}
      </div>
    </details>
  );
}

export function Legend({ items }: { items: readonly (readonly [colour: string, text: string])[] }) {
  return (
    <ul class="qp-legend" aria-label="Legend">
      {items.map(([colour, text]) => (
        <li key={text}>
          <i style={{ background: colour }} />
          {text}
        </li>
      ))}
    </ul>
  );
}

export function Bar({ share, colour }: { share: number | null; colour?: string }) {
  return (
    <span class="qp-bar">
      <i style={{ width: `${100 * Math.min(share ?? 0, 1)}%`, background: colour }} />
    </span>
  );
}
