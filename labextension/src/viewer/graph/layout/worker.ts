import { layOut, type Request } from "./nest";

self.onmessage = ({ data }: MessageEvent<Request>) => {
  const layout = layOut(data);
  self.postMessage(layout, { transfer: Object.values(layout).map((array) => array.buffer) });
};
