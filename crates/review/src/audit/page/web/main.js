// Draws the page from top to bottom.

import { showBlockers } from "./blockers.js";
import { showDetail } from "./detail.js";
import { finishLists } from "./dom.js";
import { showKnownDivergences } from "./entries.js";
import { showAnswer, showDevices, showHeading, showRuns, showWarnings } from "./summary.js";
import { showTable } from "./table.js";
import { followAddress } from "./view.js";

showHeading();
showAnswer(showBlockers());
showDevices();
showWarnings();
showTable();
showKnownDivergences();
showRuns();
showDetail();
followAddress();
addEventListener("beforeprint", finishLists);
