// The list of keys.

import { $, element, key } from "./dom.js";

const KEYS = [
  [["Enter"], "Accept the model's answer, or confirm the ticked photos"],
  [["1", "2", "3"], "Pick that candidate"],
  [["T"], "Type a name; a few letters of each word will do"],
  [["N"], "Name a new species"],
  [["X"], "An animal, but of no species that you can name"],
  [["0"], "Nothing there"],
  [["B"], "Fix the box, or just drag on the photo"],
  [["A"], "Add a box for another animal; in a grid, tick all or none"],
  [["Z"], "Zoom to full size, or click a photo or a reference"],
  [["↑", "↓"], "Look through a burst"],
  [["O"], "Decide only this frame of a burst"],
  [["→", "S"], "Skip"],
  [["←"], "Go back to the photo before"],
  [["U", "Ctrl Z"], "Undo"],
  [["Delete"], "Withdraw a decision, and leave the photo to the model"],
  [["Space"], "In a grid, tick or untick; the arrows move"],
  [["G"], "Next view"],
  [["V"], "Next status"],
  [["F"], "Find a folder or file"],
];

export const showHelp = () => $("#help").showModal();

for (const [keys, meaning] of KEYS) {
  $("#help dl").append(element("dt", {}, ...keys.map(key)), element("dd", {}, meaning));
}
$("#help").onclick = () => $("#help").close();
$("#show-help").onclick = showHelp;
