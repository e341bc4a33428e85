/** Layout runs in a worker, so that it never blocks typing. */

import type { Layout, Request } from "./nest";
import source from "./worker.ts?text";

export class LayoutClient {
  private readonly url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  private worker = new Worker(this.url);
  private isWorking = false;

  /** A request abandons the one before it. */
  request(request: Request, onDone: (layout: Layout) => void, onFailure: (reason: string) => void): void {
    if (this.isWorking) {
      this.stopWorker();
      this.worker = new Worker(this.url);
    }
    this.isWorking = true;
    this.worker.onmessage = ({ data }) => {
      this.isWorking = false;
      onDone(data);
    };
    this.worker.onerror = (event) => onFailure(event.message ?? "this page does not allow web workers");
    this.worker.postMessage(request);
  }

  close(): void {
    this.stopWorker();
    URL.revokeObjectURL(this.url);
  }

  private stopWorker(): void {
    this.worker.onmessage = this.worker.onerror = null;
    this.worker.terminate();
  }
}
