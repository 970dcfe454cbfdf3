/* SPDX-License-Identifier: GPL-2.0-or-later */
// Keeps the filters in the page's address, and draws the report again whenever they change.
const FILTER_NAMES = {comm: "threads named", site: "call site", culprit: "held up by"};
const pages = [];

const address = () => new URLSearchParams(location.hash.slice(1));

// As on the command line, a time may have a unit. NaN if it is none.
function seconds(text) {
  const [, number, unit] = /^\s*([\d.e+-]+)\s*(ns|us|ms|s|)\s*$/.exec(text) ?? [];
  return number / {ns: 1e9, us: 1e6, ms: 1e3, s: 1, "": 1}[unit];
}

// One trace's report. The filters of any after the first have its number before them, as in 2.cause=lock.
class Page {
  constructor(data, prefix) {
    readRows(data);
    Object.assign(this, {data, prefix, element: make("main")});
    document.body.append(this.element);
  }

  get filters() {
    const given = address();
    const filters = Object.fromEntries(FILTERS.map(key => [key, given.get(this.prefix + key)]).filter(([, value]) => value !== null));
    for (const key of ["from", "to"]) if (key in filters) filters[key] = seconds(filters[key]);
    return filters;
  }

  // What is wrong with the address. The time is taken out of `filters` if it is.
  complaints(filters) {
    const from = filters.from ?? 0, hasNoTime = !(from < Math.min(filters.to ?? Infinity, this.data.ns / 1e9));
    const unknown = [...address().keys()].filter(key => key != "all" && !FILTERS.includes(key.replace(/^\d+\./, "")));
    const isWrong = hasNoTime && ("from" in filters || "to" in filters);
    if (isWrong) for (const key of ["from", "to"]) delete filters[key];
    return [isWrong && `The chosen time is no part of this trace's ${duration(this.data.ns)}, so all of it is shown.`,
            unknown.length > 0 && `There is no filter named ${visible(unknown.join(", "))}. These are: ${FILTERS.join(", ")}.`,
    ].map(text => text && make("p", {class: "warning"}, text));
  }

  // A filter that is null is taken away.
  addressWith(changes) {
    const next = address();
    for (const [key, value] of Object.entries(changes)) {
      if (value === null) next.delete(this.prefix + key);
      else next.set(this.prefix + key, value);
    }
    next.delete("all");
    // A bare # would scroll to the top.
    return `#${next.toString() || "all"}`;
  }

  link(filter, value, text = value, hint = "") {
    return value && make("a", {class: "link", href: this.addressWith({[filter]: value}),
                               title: hint || "Narrow the page to this"}, visible(text));
  }

  chooseTime(from, to) {
    const digits = Math.min(Math.max(12 - Math.floor(Math.log10(Math.max(to - from, 1))), 0), 9);
    location.hash = this.addressWith({from: +(from / 1e9).toFixed(digits), to: +(to / 1e9).toFixed(digits)});
  }

  cleared() {
    return this.addressWith(Object.fromEntries(FILTERS.map(key => [key, null])));
  }

  controls(filters) {
    const field = (key, placeholder) => make("label", {}, `${key} `, make("input", {
      type: "number", step: "any", min: 0, name: key, value: filters[key] ?? "", placeholder}));
    const form = make("form", {onsubmit: event => {
      event.preventDefault();
      location.hash = this.addressWith({from: form.from.value || null, to: form.to.value || null});
    }}, field("from", "0"), field("to", (this.data.ns / 1e9).toFixed(3)), " s ", make("button", {class: "more"}, "Narrow"));
    const chip = (text, changes) => make("a", {class: "chip", href: this.addressWith(changes), title: "Take this filter away"},
                                         text, " \u00d7");
    const chips = Object.entries(filters).filter(([key]) => key != "from" && key != "to").map(([key, value]) =>
      chip(`${FILTER_NAMES[key] ?? key} ${visible(value)}`, {[key]: null}));
    if ("from" in filters || "to" in filters) chips.unshift(chip("this time", {from: null, to: null}));
    return make("nav", {"aria-label": "Filters", tabindex: -1}, form, chips,
      chips.length ? make("a", {href: this.cleared(), title: "Escape does the same"}, "Show everything")
                   : aside("Or drag over a chart, or click a name or a cause."));
  }

  sampleWarning() {
    const parts = Object.entries({operations: "operations", spans: "spans", transfers: "requests"}).map(([key, name]) => {
      const {seen, rows, wholeFrom} = this.data.sample[key];
      return wholeFrom > 0 && `${count(rows.length)} of ${count(seen)} ${name}, with every one of ${duration(wholeFrom)} or more`;
    }).filter(Boolean);
    return parts.length > 0 && make("p", {class: "warning"},
      `These figures are estimates, as the page holds a sample: ${parts.join("; ")}. lket-b2a's own filters give exact ones.`);
  }

  title() {
    const {host, kernel, startedMs, ns, events} = this.data;
    const when = startedMs !== null && new Date(startedMs).toJSON()?.slice(0, 19).replace("T", " ");
    return remark(["Slow I/O report", visible(host), visible(kernel), when && `${when} UTC`, duration(ns),
                   `${count(events)} events`].filter(Boolean).join(" \u00b7 "));
  }

  // How wide the inside of a section is.
  measure() {
    const inside = make("div"), probe = make("section", {}, inside);
    this.element.append(probe);
    const width = inside.clientWidth;
    probe.remove();
    return Math.max(width, 200);
  }

  // The section that was in use stays where it was on the screen, and has the focus for the next Tab.
  keepingPlace(change) {
    const sections = () => [...this.element.querySelectorAll("section")], heading = part => part.firstChild.firstChild.textContent;
    const hadFocus = this.element.contains(document.activeElement);
    const used = hadFocus ? document.activeElement.closest("section") : this.element.querySelector("section:hover");
    const top = used?.getBoundingClientRect().top;
    change();
    const same = used && sections().find(part => heading(part) == heading(used));
    if (same) scrollBy(0, same.getBoundingClientRect().top - top);
    same?.setAttribute("tabindex", -1);
    if (same || hadFocus) (same || this.element.querySelector("nav")).focus({preventScroll: true});
  }

  draw() {
    const {filters} = this, width = this.measure(), state = `${location.hash} ${width}`;
    const complaints = this.complaints(filters), isNarrowed = Object.keys(filters).length > 0;
    if (state == this.drawn) return;
    this.drawn = state;
    const sections = new Sections(this, new Narrowing(this.data, filters), isNarrowed, width);
    const drawn = make("div", {}, this.title(), this.controls(filters), complaints, isNarrowed && this.sampleWarning(), sections.all());
    this.keepingPlace(() => this.element.replaceChildren(drawn));
  }
}

function showReport(data) {
  pages.push(new Page(data, pages.length ? `${pages.length + 1}.` : ""));
  pages.at(-1).draw();
}

window.onhashchange = window.onresize = () => pages.forEach(page => page.draw());
window.onkeydown = event => {
  if (event.key == "Escape" && pages.some(page => Object.keys(page.filters).length)) location.hash = "all";
};
