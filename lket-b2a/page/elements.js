/* SPDX-License-Identifier: GPL-2.0-or-later */
// Builds elements and tables. Text from the trace only ever becomes a text node or an attribute.
"use strict";

const SVG_TAGS = new Set(["svg", "rect", "line", "text", "path", "title"]);

// An attribute that is a function is a listener.
function make(tag, attributes, ...children) {
  const element = SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag)
                                    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes || {})) {
    if (typeof value == "function") element[name] = value;
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

// Control characters would be invisible, and could turn the text around.
const visible = text => String(text ?? "").replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu,
  character => `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`);

function scaled(number, units, step) {
  let unit = 0;
  for (; number >= 999.5 && unit < units.length - 1; unit++) number /= step;
  return `${+number.toPrecision(3)} ${units[unit]}`;
}

const duration = ns => ns >= 1e12 ? `${Math.round(ns / 1e9)} s`
                                  : scaled(ns, ["ns", "\u00b5s", "ms", "s"], 1000);
const count = number => Math.round(number).toLocaleString("en-US");
const percent = part => part > 0 && part < 0.005 ? "<1%" : `${Math.round(100 * part)}%`;
const sum = numbers => numbers.reduce((a, b) => a + b, 0);
const largest = numbers => numbers.reduce((a, b) => Math.max(a, b), 0);
const byTime = (a, b) => b.ns - a.ns;

function entry(map, key, create) {
  if (!map.has(key)) map.set(key, create());
  return map.get(key);
}

const section = (title, ...content) => make("section", {}, make("h2", {}, title), content);
const aside = text => text && make("span", {class: "soft"}, text);
const remark = text => text && make("p", {class: "soft"}, text);
const swatch = colour => make("span", {class: "swatch", style: `background:${colour}`});

// A column has a title, a `value` to sort by, and a way to `show` its cell.
const numeric = (title, value, format) => ({title, value, kind: "number", show: row => format(value(row))});
const textual = (title, value, kind = "wide") => ({title, value, kind, show: row => visible(value(row))});

// The arrow is a real button, so the keyboard needs no handling of its own.
function makeOpenable(line, span, details) {
  const arrow = make("button", {class: "arrow", "aria-expanded": false, "aria-label": "Details"});
  line.firstChild.prepend(arrow);
  line.className = "opens";
  line.onclick = event => {
    if (event.target.closest(".link")) return;
    const isOpen = arrow.getAttribute("aria-expanded") == "true";
    arrow.setAttribute("aria-expanded", !isOpen);
    if (isOpen) line.nextSibling.remove();
    else line.after(make("tr", {class: "details"}, make("td", {colspan: span}, details())));
  };
}

// A click on a heading sorts by it. With `details`, a click on a row opens it. The rows may be only
// the `first` few of `all`.
function table(columns, rows, {shown = 10, details, all = rows.length, first = "largest"} = {}) {
  const body = make("tbody"), isPart = Math.round(all) > rows.length;
  const extent = isPart ? `the ${first} ${count(rows.length)} of ${count(all)}` : `all ${count(rows.length)}`;
  const more = make("button", {class: "more"}, `Show ${extent}`), note = remark(`These are ${extent}.`);
  const fill = () => {
    more.hidden = shown >= rows.length;
    note.hidden = !more.hidden || !isPart;
    body.replaceChildren(...rows.slice(0, shown).map(row => {
      const line = make("tr", {}, columns.map(column =>
        make("td", {class: column.kind, "data-title": column.title}, column.show(row))));
      if (details) makeOpenable(line, columns.length, () => details(row));
      return line;
    }));
  };
  const headings = columns.map(column => {
    const heading = make("th", {class: column.kind}, make("button", {}, column.title));
    heading.onclick = () => {
      const sign = heading.getAttribute("aria-sort") == "descending" ? 1 : -1;
      headings.forEach(other => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const key = row => column.value(row) ?? "";
      rows = [...rows].sort((a, b) => sign * ((key(a) > key(b)) - (key(a) < key(b))));
      fill();
    };
    return heading;
  });
  more.onclick = () => {
    const next = shown;
    shown = Infinity;
    fill();
    body.children[next].querySelector("button")?.focus();
  };
  fill();
  return [make("table", {class: "list"}, make("thead", {}, make("tr", {}, headings)), body), more, note];
}
