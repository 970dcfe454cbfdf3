/* SPDX-License-Identifier: GPL-2.0-or-later */
// Zooms and searches a flame graph. A search can also be given in the address, as #TEXT.
const [details, reset, search] = ["details", "reset", "search"].map(id => document.getElementById(id));
const boxes = [...document.querySelectorAll(".frame")].map(element => ({
  element, name: element.lastChild.textContent, y: +element.getAttribute("y"),
  x: parseFloat(element.getAttribute("x")), width: parseFloat(element.getAttribute("width")),
}));

function zoom(focus) {
  for (const {element, x, y, width} of boxes) {
    const left = Math.max(x, focus.x), right = Math.min(x + width, focus.x + focus.width);
    element.setAttribute("x", `${100 * (left - focus.x) / focus.width}%`);
    element.setAttribute("width", `${right - left > 1e-5 ? 100 * (right - left) / focus.width : 0}%`);
    element.classList.toggle("below", y > focus.y);
  }
  reset.textContent = focus == boxes[0] ? "" : "Zoom out";
}

function highlight(text) {
  const found = boxes.filter(frame => text && frame.name.toLowerCase().includes(text.toLowerCase()));
  let covered = 0, end = 0;
  boxes.forEach(frame => frame.element.classList.remove("found"));
  for (const {element, x, width} of found.sort((a, b) => a.x - b.x)) {
    element.classList.add("found");
    covered += Math.max(x + width - Math.max(x, end), 0);
    end = Math.max(end, x + width);
  }
  search.textContent = text ? `${text}: ${covered.toFixed(1)}%` : "Search";
}

for (const frame of boxes) {
  frame.element.onclick = () => zoom(frame);
  frame.element.onmouseover = () => details.textContent = frame.element.firstChild.textContent;
}
reset.onclick = () => zoom(boxes[0]);
search.onclick = () => highlight(prompt("Find the functions whose name contains:"));
onkeydown = event => {
  if (event.key == "Escape") zoom(boxes[0]), highlight("");
  if (event.key == "/") search.onclick(), event.preventDefault();
};
// Unlike decodeURIComponent(), this takes a lone % as it is.
onhashchange = () => highlight(new URLSearchParams(`text=${location.hash.slice(1).replace(/[+&]/g, encodeURIComponent)}`).get("text"));
onhashchange();
