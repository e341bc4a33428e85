/** The exported page. Its static form stays in place wherever scripts do not run. */

import { mountReport } from "../viewer/mount";

const element = document.getElementById("report")!;
const { version, report } = element.dataset;
element.removeAttribute("data-report");
void mountReport(element, { version: Number(version), data: report ?? "" }, { fullSize: true });
