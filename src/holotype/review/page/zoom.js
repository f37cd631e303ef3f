// A photo at full size, pixel for pixel.

import { $ } from "./dom.js";

const dialog = $("#zoom");
const pane = $("#zoom div");
const image = $("#zoom img");

// `focus` is the point to put in the middle, as fractions of the photo's width and height.
export function zoom(address, focus = [0.5, 0.5]) {
  image.hidden = true;
  image.onload = () => {
    image.hidden = false;
    const [across, down] = focus;
    pane.scrollTo(across * image.width - pane.clientWidth / 2, down * image.height - pane.clientHeight / 2);
  };
  image.src = address;
  dialog.showModal();
  pane.focus();
}

export function middleOf({ box, size }) {
  return box && size ? [(box[0] + box[2]) / 2 / size[0], (box[1] + box[3]) / 2 / size[1]] : undefined;
}

image.onclick = () => dialog.close();
dialog.addEventListener("close", () => pane.blur());
dialog.onkeydown = (event) => {
  if (event.key.toLowerCase() !== "z") return;
  event.preventDefault();
  dialog.close();
};
