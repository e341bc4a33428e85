/** Ask the server extension to read a file or folder. */

import { URLExt } from "@jupyterlab/coreutils";
import { ServerConnection } from "@jupyterlab/services";
import type { Payload } from "../../viewer/data/decode";

const NO_EXTENSION = "The server has not loaded qprof-jupyter. Install it beside JupyterLab, and restart.";

export async function fetchReport(path: string): Promise<Payload> {
  const settings = ServerConnection.makeSettings();
  const url = URLExt.join(settings.baseUrl, "qprof", "api", "report") + URLExt.objectToQueryString({ path });
  const response = await ServerConnection.makeRequest(url, {}, settings);
  const body = await response.json().catch(() => ({ message: NO_EXTENSION }));
  if (!response.ok) throw new Error(body.message);
  return body;
}
