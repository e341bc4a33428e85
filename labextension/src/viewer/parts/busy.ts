/** A tab's panel is `aria-busy` while anything in it has yet to be drawn. */

import type { Signal } from "@preact/signals";
import { createContext } from "preact";
import { useContext, useLayoutEffect } from "preact/hooks";

export const PendingContext = createContext<Signal<number> | null>(null);

export function useBusy(busy: boolean): void {
  const pending = useContext(PendingContext);
  useLayoutEffect(() => {
    if (!busy || !pending) return;
    pending.value++;
    return () => {
      pending.value--;
    };
  }, [busy, pending]);
}
