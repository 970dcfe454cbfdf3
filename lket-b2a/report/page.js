/* SPDX-License-Identifier: GPL-2.0-or-later */
// Lays the report out.
const DEVICE_COLOURS = ["#4e79a7", "#f28e2b", "#59a14f", "#e15759", "#b07aa1", "#76b7b2"];

// Control characters would be invisible, and could turn the text around.
const visible = text => String(text ?? "").replace(/[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g,
  character => `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`);

const section = (title, ...content) => make("section", {}, make("h2", {}, title), content);
const aside = text => make("span", {class: "soft"}, text);
const numeric = (title, value, format) => ({title, value, kind: "number", show: row => format(value(row))});
const textual = (title, value, kind = "") => ({title, value, kind, show: row => visible(value(row))});

function makeOpenable(line, span, details) {
  const toggle = () => {
    const open = line.getAttribute("aria-expanded") == "true";
    line.setAttribute("aria-expanded", !open);
    if (open) line.nextSibling.remove();
    else line.after(make("tr", {class: "details"}, make("td", {colspan: span}, details())));
  };
  Object.assign(line, {className: "opens", tabIndex: 0, onclick: toggle,
                       onkeydown: event => event.key == "Enter" && toggle()});
  line.setAttribute("aria-expanded", false);
}

// A click on a heading sorts by it. With `details`, a click on a row opens it.
function table(columns, rows, {shown = 10, details} = {}) {
  const body = make("tbody"), more = make("button", {class: "more"}, `Show all ${rows.length}`);
  const fill = () => {
    more.hidden = shown >= rows.length;
    body.replaceChildren(...rows.slice(0, shown).map(row => {
      const line = make("tr", {}, columns.map(column => make("td", {class: column.kind}, column.show(row))));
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
  more.onclick = () => { shown = Infinity; fill(); };
  fill();
  return [make("table", {}, make("thead", {}, make("tr", {}, headings)), body), more];
}

class Report {
  constructor(data) {
    this.data = data;
  }

  nameOf(share) {
    return this.data.causes[share.cause].name;
  }

  colourOf(share) {
    return this.data.causes[share.cause].colour;
  }

  causeColumn(title, shareOf) {
    return {title, kind: "tight", value: row => this.nameOf(shareOf(row)),
            show: row => [swatch(this.colourOf(shareOf(row))), this.nameOf(shareOf(row))]};
  }

  describe(share) {
    return `${this.nameOf(share)}, ${duration(share.ns)}${share.blame ? `: ${visible(share.blame)}` : ""}`;
  }

  bar(shares, whole, kind = "") {
    return make("div", {class: `bar ${kind}`}, shares.map(share => make("span", {
      style: `width:${100 * share.ns / whole}%;background:${this.colourOf(share)}`,
      title: this.describe(share),
    })));
  }

  shareTable(shares, whole) {
    return table([numeric("Time", row => row.ns, duration), numeric("Share", row => row.ns / whole, percent),
                  this.causeColumn("Cause", row => row), textual("Blame", row => row.blame)],
                 shares, {shown: 8});
  }

  header() {
    const {data} = this, {operations} = data;
    const when = data.startedMs !== null && new Date(data.startedMs).toJSON()?.slice(0, 19).replace("T", " ");
    const tile = (name, value) => make("div", {class: "tile"}, aside(name), make("b", {}, value));
    return [
      make("p", {class: "soft"}, ["Slow I/O report", visible(data.host), visible(data.kernel),
        when && `${when} UTC`, duration(data.ns), `${count(data.events)} events`].filter(Boolean).join(" \u00b7 ")),
      make("h1", {}, visible(data.findings[0])),
      data.findings.slice(1).map(finding => make("p", {class: "also"}, visible(finding))),
      data.losses.length > 0 && make("p", {class: "warning"},
        "Events are missing from this trace. The charts shade those stretches red."),
      operations.count > 0 && make("div", {class: "tiles"}, tile("operations", count(operations.count)),
        ["median", "p90", "p99", "p99.9", "slowest"].map(
          (name, index) => tile(name, duration(operations.percentiles[index])))),
    ];
  }

  stuck() {
    return this.data.stuck.length > 0 && section("Stuck operations", table(
      [numeric("Age", row => row.ns, duration), textual("Operation", row => row.name, "tight"),
       textual("Thread", row => row.thread, "tight"), textual("File", row => row.path, "roomy"),
       textual("Its time went to", row => row.stuckOn), textual("State", row => row.marks, "roomy"),
       {title: "Kernel stack", kind: "", value: row => row.stack,
        show: row => (row.stack?.split(";") ?? []).map(name => make("div", {class: "frame"}, visible(name)))}],
      this.data.stuck, {shown: 3}));
  }

  // Causes, each with its culprits and the ends of their chains. The order is the tree's, so it is fixed.
  causes() {
    const {breakdown, operations} = this.data;
    const line = row => make("tr", {class: `depth${row.depth}`},
      make("td", {class: "number"}, duration(row.ns)), make("td", {class: "number"}, row.percent),
      make("td", {}, row.depth != 1 && swatch(this.colourOf(row)), row.depth ? visible(row.blame) : this.nameOf(row)));
    return section("Where the time went", this.bar(breakdown.filter(row => !row.depth), operations.total, "tall"),
                   make("table", {}, make("tbody", {}, breakdown.map(line))));
  }

  processes() {
    const {processes, threadTime} = this.data;
    const rows = processes.length > 1 ? [{name: "all traced threads", times: threadTime}, ...processes] : processes;
    return rows.length > 0 && section(["All the time of each process", aside("summed over its threads")],
      table([textual("Process", row => row.name), ...["Running", "Waiting", "Idle", "Unknown"].map(
        (title, index) => numeric(title, row => row.times[index], ns => ns ? duration(ns) : ""))], rows));
  }

  mainShare(operation) {
    const ofCause = ({cause}) => sum(operation.shares.filter(share => share.cause == cause).map(share => share.ns));
    return operation.shares.reduce((most, share) => ofCause(share) > ofCause(most) ? share : most);
  }

  overTime() {
    const {data} = this, plain = value => `${+value.toPrecision(3)}`;
    // The last column is only partly inside the trace.
    const perNs = values => values.map((value, column) => value / Math.max(
      Math.min(data.columnNs, data.ns - column * data.columnNs), data.columnNs / 4));
    const causes = data.causesOverTime.map((values, cause) => ({
      name: this.nameOf({cause}), colour: this.colourOf({cause}), values: perNs(values),
    })).filter(series => sum(series.values));
    const busiest = data.devices.sort((a, b) => b.total - a.total).slice(0, DEVICE_COLOURS.length);
    const ofDevices = values => busiest.map((device, index) => ({
      name: visible(device.name ?? "(no disk)"), colour: DEVICE_COLOURS[index], values: values(device),
    }));
    return (causes.length > 0 || busiest.length > 0) && section("Over time",
      causes.length > 0 && [
        make("h3", {}, "Latency of operations", aside("by when they ended; darker is more")), heatMap(data),
        make("h3", {}, "Operations in progress", aside("by cause")), valueChart(data, causes, plain, true)],
      busiest.length > 0 && [
        make("h3", {}, "Queue depth", aside("mean requests in flight, of all processes; only those that ended")),
        valueChart(data, ofDevices(device => perNs(device.busy)), plain),
        make("h3", {}, "Throughput"),
        valueChart(data, ofDevices(device => perNs(device.bytes).map(value => 1e9 * value)), rate)]);
  }

  deviceUsers() {
    const rows = this.data.deviceUsers, width = 320;
    const strip = ({strip}) => make("svg", {viewBox: `0 0 ${width} 12`, style: `width:${width}px`},
      [...strip].map((mark, column) => make("rect", {
        x: column * width / strip.length, width: width / strip.length, height: 12, fill: DEVICE_COLOURS[0],
        opacity: [0.05, 0.3, 0.55, 0.8, 1][" .:+#".indexOf(mark)]})));
    return rows.length > 0 && section(["Who used each device", aside("darker is more requests in flight")],
      table([textual("Device", row => row.device), textual("User", row => row.name ?? "(others)"),
             numeric("Requests", row => row.requests, count),
             numeric("Bytes", row => row.bytes, bytes => scaled(bytes, ["B", "kB", "MB", "GB"], 1000)),
             numeric("Total", row => row.ns, duration),
             {title: "When", kind: "", value: row => row.strip.search(/\S/), show: strip}], rows));
  }

  // One lane for each cause, with the operation's stretches in their order.
  timeline(operation) {
    const lanes = [...new Set(operation.steps.map(step => step.cause))], height = 22 * lanes.length;
    const x = ns => AXIS_WIDTH + (CHART_WIDTH - AXIS_WIDTH) * ns / Math.max(operation.ns, 1);
    const step = tickStep(Math.max(operation.ns, 10), 8), ticks = [];
    let at = 0;
    for (let ns = 0; ns < operation.ns * 0.98; ns += step)
      ticks.push(label(x(ns), height + 14, "middle", ns ? duration(ns) : "0"));
    const stretches = operation.steps.map(stretch => make("rect", {
      x: Math.min(x(at), CHART_WIDTH - 2), width: Math.max(x(at += stretch.ns) - x(at - stretch.ns), 2),
      y: 22 * lanes.indexOf(stretch.cause) + 3, height: 16, fill: this.colourOf(stretch),
    }, make("title", {}, this.describe(stretch))));
    return [make("svg", {viewBox: `0 0 ${CHART_WIDTH} ${height + 22}`},
                 lanes.map((cause, lane) => level(22 * lane + 11, this.nameOf({cause}))), stretches, ticks),
            at < operation.ns && make("p", {class: "soft"}, "Only its first steps are drawn. The table has all."),
            operation.longestWait && make("p", {}, `Its longest wait: ${visible(operation.longestWait)}`),
            this.shareTable(operation.shares, operation.ns)];
  }

  slowest(operations, kind, subject) {
    const rows = operations.filter(operation => operation.shares.length);
    return rows.length > 0 && section([`The slowest ${kind.toLowerCase()}s`, aside("click a row for its timeline, or a heading to sort")],
      table([numeric("Duration", row => row.ns, duration),
             numeric("At", row => row.start, ns => `${(ns / 1e9).toFixed(3)} s`),
             textual(kind, row => row.marks ? `${row.name} (${row.marks})` : row.name),
             textual("Thread", row => row.thread, "tight"),
             textual(subject, row => row.path), this.causeColumn("Mostly", row => this.mainShare(row)),
             {title: "Causes", kind: "", value: row => row.shares[0].ns / row.ns,
              show: row => this.bar(row.shares, row.ns)}],
            rows, {details: row => this.timeline(row)}));
  }

  distributions() {
    const {data} = this;
    const histograms = [["Operations", data.operations], ["Block requests", data.requests]];
    const figures = [numeric("Count", row => row.count, count),
      ...["p50", "p90", "p99", "p99.9", "Max"].map((name, i) => numeric(name, row => row.percentiles[i], duration)),
      numeric("Total", row => row.total, duration)];
    return data.operations.count + data.requests.count + data.spans.length > 0 && section("Distributions",
      make("div", {class: "pair"}, histograms.map(([title, times]) =>
        times.count > 0 && make("div", {}, make("h3", {}, title), histogram(times)))),
      data.tables.map(({title, rows, more, note}) => rows.length > 0 && make("div", {style: "margin-top:14px"},
        table([textual(title, row => row.name), ...figures], rows, {details: row => make("div", {class: "pair"},
          histogram(row), make("div"))}),
        more > 0 && make("p", {class: "soft"}, `and ${count(more)} more`), note && aside(note))));
  }

  notes() {
    const {errors, noErrors, caveats, losses} = this.data;
    return section("Errors and limits",
      errors.length ? table([numeric("Count", row => row.count, count), textual("Error", row => row.name)], errors)
                    : make("p", {}, noErrors),
      !losses.length && make("p", {}, "No events were lost."),
      caveats.map(caveat => make("p", {class: "soft"}, visible(caveat))));
  }
}

function showReport(data) {
  const report = new Report(data), explained = data.operations.count > 0;
  document.body.append(make("main", {}, report.header(), report.stuck(), explained && report.causes(),
                            report.processes(), report.overTime(), report.deviceUsers(),
                            report.slowest(data.spans, "Span", "Text"),
                            report.slowest(data.slowest, "Operation", "File"), report.distributions(), report.notes()));
}
