/* SPDX-License-Identifier: GPL-2.0-or-later */
// The sections of the report. Each draws `view`, which is the whole trace's summary or a narrowed one.
const DEVICE_COLOURS = ["#4e79a7", "#f28e2b", "#59a14f", "#e15759", "#b07aa1", "#76b7b2", "#c9a227", "#9c755f"];
const WHOLE_TRACE = "over the whole trace";

class Sections {
  // `page` gives links and takes a stretch of time.
  constructor(page, narrowing, isNarrowed, width) {
    Object.assign(this, {page, narrowing, isNarrowed, width, causes: page.data.causes});
    this.view = isNarrowed ? narrowing.summary() : page.data;
  }

  linked(title, filter, value, kind = "wide") {
    return {title, kind, value, show: row => this.page.link(filter, value(row))};
  }

  causeLink(cause) {
    const {name, colour, meaning} = this.causes[cause];
    return make("span", {class: "tight"}, swatch(colour), this.page.link("cause", name, name, meaning));
  }

  explained(cause) {
    return [this.causeLink(cause), " ", make("span", {class: "soft meaning"}, this.causes[cause].meaning)];
  }

  legend(causes) {
    return make("div", {class: "legend"}, causes.map(cause => make("div", {}, this.explained(cause))));
  }

  // For a picture that is drawn from single operations even when nothing is narrowed.
  sampleNote() {
    const {seen, rows, wholeFrom} = this.page.data.sample.operations;
    return wholeFrom > 0 && remark(`Estimated from a sample of ${count(rows.length)} of ${count(seen)} operations.`);
  }

  bar(shares, whole, kind = "") {
    return make("div", {class: `bar ${kind}`}, shares.map(({cause, ns, blame}) => make("span", {
      style: `width:${100 * ns / whole}%;background:${this.causes[cause].colour}`,
      title: `${this.causes[cause].name}, ${duration(ns)}${blame ? `: ${visible(blame)}` : ""}`,
    })));
  }

  // Causes, each with its culprits and the ends of their chains. The order is the tree's, so it is fixed.
  breakdown(rows) {
    const causes = rows.filter(row => !row.depth), whole = sum(causes.map(row => row.ns));
    const line = row => make("tr", {class: `depth${row.depth}`},
      make("td", {class: "number"}, duration(row.ns)), make("td", {class: "number"}, percent(row.ns / whole)),
      make("td", {}, row.depth ? [row.depth == 2 && swatch(this.causes[row.cause].colour), visible(row.blame)]
                               : this.explained(row.cause)));
    return [this.bar(causes, whole, "tall"), make("table", {class: "tree"}, make("tbody", {}, rows.map(line)))];
  }

  findings() {
    const {findings, operations, losses} = this.view;
    const tile = (name, value) => make("div", {class: "tile"}, aside(name), make("b", {}, value));
    return [
      make("h1", {}, visible(findings[0])),
      findings.slice(1).map(finding => make("p", {class: "also"}, visible(finding))),
      losses.length > 0 && make("p", {class: "warning"},
        "Events are missing from this trace. The charts shade those stretches red."),
      operations.count > 0 && make("div", {class: "tiles"}, tile("operations", count(operations.count)),
        ["median", "p90", "p99", "p99.9", "slowest"].map(
          (name, index) => tile(name, duration(operations.percentiles[index])))),
    ];
  }

  stuck() {
    const {stuck, stuckCount} = this.view;
    const stacks = row => [(row.kernelStack?.split(";") ?? []).map(name => make("div", {class: "frame"}, visible(name))),
                           this.userStack(row)];
    return stuck.length > 0 && section("Stuck operations", table(
      [numeric("Age", row => row.ns, duration), textual("Operation", row => row.operation, "tight"), this.threadColumn(),
       this.linked("File", "file", row => row.file), textual("Its time went to", row => row.stuckOn),
       textual("State", row => row.marks), {title: "Stack", kind: "wide", value: row => row.kernelStack, show: stacks}],
      stuck, {shown: 3, all: stuckCount, first: "oldest"}));
  }

  change() {
    const {change} = this.view;
    const figure = key => ({title: key == "now" ? "Now" : "Baseline", kind: "number", value: row => row[key],
                            show: row => `${duration(row[key])} ${row.isPerSecond ? "a second" : "each"}`});
    const mainCause = row => row.breakdown[0]?.cause;
    return change?.differences.length > 0 && section(["What changed from the baseline", aside("open a row for its causes")],
      table([numeric("Time added", row => row.growth, ns => `${ns < 0 ? "\u2212" : "+"}${duration(Math.abs(ns))}`),
             textual("Operation", row => row.name), figure("before"), figure("now"),
             {title: "Grew most", kind: "tight", value: mainCause,
              show: row => row.breakdown.length ? this.causeLink(mainCause(row)) : "it is faster"}],
            change.differences, {details: row => row.breakdown.length ? this.breakdown(row.breakdown) : "Nothing grew."}),
      change.breakdown.length > 0 && [make("h3", {}, "All the growth, by cause"), this.breakdown(change.breakdown)]);
  }

  pathTable(path) {
    const line = row => make("tr", {},
      make("td", {class: "number"}, duration(row.ns)), make("td", {class: "number"}, percent(row.ns / path.ns)),
      make("td", {style: `padding-left:${row.indent + 0.5}em`},
           row.cause !== null && swatch(this.causes[row.cause].colour), visible(row.text),
           row.code.map(code => make("span", {class: "meaning"}, visible(code)))));
    return make("table", {class: "tree"}, make("tbody", {}, path.lines.map(line)));
  }

  criticalPath() {
    const path = this.page.data.criticalPath;
    return path && section([visible(path.title), this.isNarrowed && aside(WHOLE_TRACE)], this.pathTable(path));
  }

  services() {
    const {rows, all} = this.page.data.services;
    const percentile = (title, index) => numeric(title, row => row.count && row.percentiles[index], ns => ns ? duration(ns) : "");
    const details = row => [row.count > 0 && histogram(row, this.width - 32),
      row.criticalPath && [make("h3", {}, visible(row.criticalPath.title)), this.pathTable(row.criticalPath)]];
    return rows.length > 0 && section(["Services", aside(this.isNarrowed ? WHOLE_TRACE : "open a row for its critical path")],
      table([textual("Service", row => row.name, "roomy"), numeric("Requests", row => row.count, count),
             percentile("p50", 0), percentile("p99", 2), percentile("Max", 4), textual("Their time", row => row.brief),
             textual("Not in those figures", row => row.untimed)], rows, {all, first: "busiest", details}));
  }

  whereTimeWent() {
    return this.view.breakdown.length > 0 && section("Where the time went", this.breakdown(this.view.breakdown));
  }

  deviceCharts(axis, perNs) {
    const all = [...this.view.devices].sort((a, b) => sum(b.busy) - sum(a.busy)), busiest = all.slice(0, DEVICE_COLOURS.length);
    const series = values => busiest.map((device, index) => ({
      name: visible(device.name ?? "(no disk)"), colour: DEVICE_COLOURS[index], values: values(device),
    }));
    const name = device => this.page.link("device", device.name ?? "(no disk)");
    return busiest.length > 0 && [
      make("h3", {}, "Queue depth", aside("mean requests in flight; only those that ended")),
      valueChart(axis, series(device => perNs(device.busy)), value => `${+value.toPrecision(3)}`),
      make("h3", {}, "Throughput"),
      valueChart(axis, series(device => perNs(device.bytes).map(value => 1e9 * value)), rate),
      make("div", {class: "legend in-line"},
        busiest.map((device, index) => make("span", {class: "tight"}, swatch(DEVICE_COLOURS[index]), name(device))),
        all.length > busiest.length && ["Less busy, and drawn only when chosen:", all.slice(busiest.length).map(name),
                                        this.view.lacksDevices && "and more"])];
  }

  overTime() {
    const {view} = this, {from, to} = this.narrowing, {columnNs} = view;
    const axis = {width: this.width, from, to, columnNs, losses: view.losses, choose: (...ends) => this.page.chooseTime(...ends)};
    // The last column may be only partly inside the trace.
    const perNs = values => values.map((value, column) =>
      value / Math.max(Math.min(columnNs, to - from - column * columnNs), columnNs / 4));
    const causes = view.causesOverTime.map((values, cause) =>
      ({...this.causes[cause], cause, values: perNs(values)})).filter(series => sum(series.values));
    return (causes.length > 0 || view.devices.length > 0) && section(["Over time", aside("drag over a chart to narrow the page")],
      causes.length > 0 && [
        make("h3", {}, "Latency of operations", aside("by when they ended; stronger is more")), heatMap(axis, view.heat),
        make("h3", {}, "Operations in progress", aside("by cause")),
        valueChart(axis, causes, value => `${+value.toPrecision(3)}`, true),
        make("div", {class: "legend in-line"}, causes.map(({cause}) => this.causeLink(cause)))],
      this.deviceCharts(axis, perNs));
  }

  whoWaited() {
    const graph = waitGraph(this.narrowing.steps, this.causes, this.width, (...link) => this.page.link(...link));
    return graph && section(["Who waited for whom", aside("round boxes are tasks; a wider band is more time, from 1% up")],
                            graph.picture, this.legend(graph.causes), this.sampleNote());
  }

  timesTable(title) {
    const {rows, all, note} = this.view.tables[title] ?? {rows: []};
    const name = title == "Device"
      ? {title, kind: "wide", value: row => row.name, show: row => this.page.link("device", row.name.replace(/ \S+$/, ""), row.name)}
      : DIMENSIONS[title] ? this.linked(title, DIMENSIONS[title], row => row.name) : textual(title, row => row.name);
    const figures = [numeric("Count", row => row.count, count),
      ...["p50", "p90", "p99", "p99.9", "Max"].map((heading, i) => numeric(heading, row => row.percentiles[i], duration)),
      numeric("Total", row => row.total, duration)];
    return rows.length > 0 && make("div", {class: "times"},
      table([name, ...figures], rows, {all, details: row => histogram(row, this.width - 32)}), remark(note));
  }

  code() {
    const {operations} = this.narrowing;
    return operations.some(operation => operation.stack) && section(["The code that waited", aside("click a frame to zoom")],
      this.timesTable("Call site"), make("h3", {}, "Waiting time by stack and cause"),
      flameGraph(operations, this.causes), this.sampleNote());
  }

  processes() {
    const {processes, threadTime} = this.view;
    const all = threadTime && processes.rows.length > 1 ? [{times: threadTime}] : [];
    const name = {title: "Process", kind: "wide", value: row => row.name,
                  show: row => row.name ? this.page.link("process", row.name) : "all traced threads"};
    return processes.rows.length > 0 && section(["All the time of each process", aside(`summed over its threads, ${WHOLE_TRACE}`)],
      table([name, ...["Running", "Waiting", "Idle", "Unknown"].map(
        (title, index) => numeric(title, row => row.times[index], ns => ns ? duration(ns) : ""))],
        [...all, ...processes.rows], {all: processes.all + all.length, first: "busiest"}));
  }

  deviceUsers() {
    const {rows, all} = this.view.deviceUsers;
    const strip = row => make("div", {class: "strip"}, [...row.strip].map(mark =>
      make("span", {style: `opacity:${[0.05, 0.3, 0.55, 0.8, 1][" .:+#".indexOf(mark)]}`})));
    const user = {title: "User", kind: "tight", value: row => row.name,
                  show: row => row.name ? this.page.link("comm", row.name) : "(others)"};
    return rows.length > 0 && section(["Who used each device", aside("stronger is more requests in flight")],
      table([this.linked("Device", "device", row => row.device, "tight"), user, numeric("Requests", row => row.requests, count),
             numeric("Bytes", row => row.bytes, bytes => scaled(bytes, ["B", "kB", "MB", "GB"], 1000)),
             numeric("Total", row => row.ns, duration),
             {title: "When", kind: "wide", value: row => row.strip.search(/\S/), show: strip}], rows, {all, first: "busiest"}));
  }

  threadColumn() {
    return {title: "Thread", kind: "tight", value: row => row.thread, show: row => this.page.link("process", row.process, row.thread)};
  }

  sharesOf(operation) {
    return operation.shares?.length ? operation.shares : groupBy(operation.steps, step => step.blame).map(([blame, its]) =>
      ({cause: blame.cause, blame: blame.sentence, ns: sum(its.map(step => step.ns))})).sort(byTime);
  }

  userStack({stack}) {
    return (stack ?? []).map(([name, line]) => make("div", {class: "frame"}, visible(name), " ", aside(visible(line))));
  }

  details(operation) {
    const shares = this.sharesOf(operation);
    return [stepChart(operation, this.causes, this.width - 32),
            operation.longestWait && make("p", {}, `Its longest wait: ${visible(operation.longestWait)}`),
            table([numeric("Time", row => row.ns, duration), numeric("Share", row => row.ns / operation.dur, percent),
                   {title: "Cause", kind: "tight", value: row => row.cause, show: row => this.causeLink(row.cause)},
                   textual("Blame", row => row.blame)], shares, {shown: 8}),
            this.legend([...new Set(shares.map(share => share.cause))]),
            operation.stack && [make("h3", {}, "Its stack", aside("innermost first")), this.userStack(operation)]];
  }

  slowest(operations, all, kind, subject) {
    const rows = operations.filter(operation => operation.steps.length);
    const mainCause = row => groupBy(row.steps.filter(step => step.counts), step => step.blame.cause + 1).map(([key, its]) =>
      ({cause: key - 1, ns: sum(its.map(step => step.ns))})).sort(byTime)[0]?.cause ?? row.steps[0].blame.cause;
    return rows.length > 0 && section([`The slowest ${kind.toLowerCase()}s`, aside("open a row for its timeline; a heading sorts")],
      table([numeric("Duration", row => row.dur, duration),
             numeric("At", row => row.start, ns => `${(ns / 1e9).toFixed(3)} s`),
             textual(kind, row => row.marks ? `${row.operation} (${row.marks})` : row.operation, "roomy"), this.threadColumn(), subject,
             {title: "Mostly", kind: "tight", value: mainCause, show: row => this.causeLink(mainCause(row))},
             {title: "Causes", kind: "wide", value: row => this.sharesOf(row)[0].ns / row.dur,
              show: row => this.bar(this.sharesOf(row), row.dur)}],
            rows, {all, first: "slowest", details: row => this.details(row)}));
  }

  distributions() {
    const {view} = this, histograms = [["Operations", view.operations], ["Block requests", view.requests]];
    const others = Object.keys(this.page.data.tables).filter(title => !view.tables[title] && this.page.data.tables[title].all);
    return view.operations.count + view.requests.count + view.spans.length > 0 && section("Distributions",
      make("div", {class: "pair"}, histograms.map(([title, times]) =>
        times.count > 0 && make("div", {}, make("h3", {}, title), histogram(times, this.width)))),
      Object.keys(view.tables).filter(title => title != "Call site").map(title => this.timesTable(title)),
      others.length > 0 && remark(`Shown only for the whole trace: ${others.join("; ")}.`));
  }

  notes() {
    const {errors, noErrors, caveats, losses} = this.view;
    return section(["Errors and limits", this.isNarrowed && aside(WHOLE_TRACE)],
      errors.all ? table([numeric("Count", row => row.count, count), textual("Error", row => row.name)], errors.rows,
                         {all: errors.all, first: "commonest"})
                 : make("p", {}, noErrors),
      !losses.length && make("p", {}, "No events were lost."), caveats.map(caveat => remark(visible(caveat))));
  }

  all() {
    const {view} = this;
    return [this.findings(), this.stuck(), this.change(), this.criticalPath(), this.services(), this.whereTimeWent(),
            this.overTime(), this.whoWaited(), this.code(),
            this.slowest(view.spans, view.spanCount, "Span", textual("Text", row => row.file)),
            this.slowest(view.slowest, view.operations.count, "Operation", this.linked("File", "file", row => row.file)),
            this.processes(), this.deviceUsers(), this.distributions(), this.notes()];
  }
}
