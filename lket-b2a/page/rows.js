/* SPDX-License-Identifier: GPL-2.0-or-later */
// Works out a narrowed report from single operations and transfers, which may be a sample. The result
// has the same shape as the exact summary that the converter gives for the whole trace.
const COLUMNS = 128, HEAT_ROWS = 88, STRIP_COLUMNS = 32, ROWS_KEPT = 50, SLOWEST_KEPT = 200;
const PERMILLES = [500, 900, 990, 999, 1000];

// These choose whole operations, and transfers too if those have such a key.
const OF_THREAD = ["process", "comm", "container", "unit", "cgroup"];
const OF_OPERATION = ["operation", "site"];
// These choose only some of an operation's time.
const OF_STEP = ["cause", "culprit", "device"];
const FILTERS = ["from", "to", ...OF_THREAD, "file", ...OF_OPERATION, ...OF_STEP];

// The tables, each with the filter that a click on its rows sets.
const DIMENSIONS = {Operation: "operation", Process: "process", Container: "container", Unit: "unit",
                    Cgroup: "cgroup", File: "file", "Call site": "site"};

function readOperation(names, [thread, file, start, weight, name, countsAll, stack, site, flat, details]) {
  const steps = [];
  let at = start;
  for (let i = 0; i < flat.length; at += flat[i + 1], i += 2) {
    const blame = names.blames[flat[i]];
    steps.push({start: at, ns: flat[i + 1], blame, counts: countsAll || blame.waits});
  }
  return {...names.threads[thread], ...details, file: names.texts[file], start, weight, steps, dur: at - start,
          operation: names.texts[name], stack: names.stacks[stack], site: names.texts[site],
          ns: sum(steps.map(step => step.counts ? step.ns : 0))};
}

function readTransfer(names, [thread, file, start, weight, device, op, ns, bytes, isRequest]) {
  return {...names.threads[thread], file: names.texts[file], start, weight, ns, dur: ns, bytes, isRequest,
          device: names.texts[device], op: names.texts[op]};
}

// Replaces the lists of numbers with objects.
function readRows(data) {
  const operation = row => readOperation(data.names, row), {operations, spans, transfers} = data.sample;
  for (const key of ["stuck", "slowest", "spans"]) data[key] = data[key].map(operation);
  for (const pool of [operations, spans]) pool.rows = pool.rows.map(operation);
  transfers.rows = transfers.rows.map(row => readTransfer(data.names, row));
  data.spanCount = spans.seen;
}

function groupBy(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) if (keyOf(row)) entry(groups, keyOf(row), () => []).push(row);
  return [...groups];
}

const weightOf = rows => sum(rows.map(row => row.weight));
const weighedTime = rows => sum(rows.map(row => row.weight * row.ns));

function distributionOf(rows) {
  const sorted = [...rows].sort(byTime).reverse(), all = weightOf(rows), octaves = [];
  const percentiles = PERMILLES.map(permille => {
    let seen = 0;
    return (sorted.find(row => (seen += row.weight) >= all * permille / 1000) ?? sorted.at(-1))?.ns ?? 0;
  });
  for (const {ns, weight} of sorted) {
    while (2 ** octaves.length <= Math.max(ns, 1)) octaves.push(0);
    octaves[octaves.length - 1] += weight;
  }
  return {percentiles, octaves, count: all, total: sum(rows.map(row => row.weight * (row.chosenNs ?? row.ns)))};
}

const longestList = rows => ({all: rows.length, rows: rows.slice(0, ROWS_KEPT)});

const tableOf = (rows, keyOf) => longestList(
  groupBy(rows, keyOf).map(([name, its]) => ({name, ...distributionOf(its)})).sort((a, b) => b.total - a.total));

// Each cause, then its culprits, each followed by the ends of its chains.
function breakdownOf(steps) {
  const sums = groupBy(steps, step => step.blame).map(([blame, its]) => ({...blame, weight: 1, ns: weighedTime(its)}));
  const parts = (rows, keyOf) => groupBy(rows, keyOf).map(([key, its]) => ({key, its, ns: weighedTime(its)})).sort(byTime);
  const least = weighedTime(sums) / 100, main = list => list.filter((part, i) => !i || (i < 5 && part.ns >= least));
  return parts(sums, row => row.cause + 1).flatMap(({key, its, ns}) => [
    {depth: 0, cause: key - 1, ns},
    ...main(parts(its, row => row.own)).flatMap(culprit => [
      {depth: 1, cause: key - 1, ns: culprit.ns, blame: culprit.key},
      ...main(parts(culprit.its, row => row.root)).map(root =>
        ({depth: 2, cause: root.its[0].rootCause, ns: root.ns, blame: root.key}))])]);
}

class Narrowing {
  // `filters` has some of FILTERS, with the times in seconds.
  constructor(data, filters) {
    Object.assign(this, {data, filters});
    this.from = Math.min(Math.max(1e9 * filters.from || 0, 0), Math.max(data.ns - 1, 0));
    this.to = Math.max(Math.min(1e9 * (filters.to ?? NaN), data.ns) || data.ns, this.from + 1);
    this.hasTime = "from" in filters || "to" in filters;
    this.operations = this.choose(data.sample.operations.rows);
    this.steps = this.operations.flatMap(operation => operation.chosen);
  }

  has(keys) {
    return keys.some(key => key in this.filters);
  }

  passes(row, keys) {
    return keys.every(key => !(key in this.filters) || this.filters[key] === row[key]);
  }

  passesStep({blame}) {
    const {cause, culprit, device} = this.filters;
    return (cause === undefined || cause == this.data.causes[blame.cause].name) &&
           (culprit === undefined || culprit === blame.culprit || culprit === blame.rootCulprit) &&
           (device === undefined || device === blame.device || device === blame.rootDevice);
  }

  // The part of something that lies in the chosen time.
  clip({start, ns}) {
    if (!this.hasTime) return {start, ns};
    const from = Math.max(start, this.from);
    return {start: from, ns: Math.min(start + ns, this.to) - from};
  }

  // Those with any time that passes, which is their `chosen` steps.
  choose(operations, keys = [...OF_THREAD, "file", ...OF_OPERATION]) {
    return operations.filter(operation => this.passes(operation, keys)).flatMap(operation => {
      const chosen = operation.steps.filter(step => step.counts && this.passesStep(step)).map(
        step => ({...this.clip(step), blame: step.blame, weight: operation.weight, operation})).filter(step => step.ns > 0);
      return chosen.length ? [{...operation, chosen, chosenNs: sum(chosen.map(step => step.ns))}] : [];
    });
  }

  // A transfer has no cause or call site. It passes those if the chosen time went to its device.
  transfers() {
    const waitedFor = new Set(this.steps.flatMap(({blame}) => [blame.device, blame.rootDevice]));
    const byWaits = this.has(["cause", "culprit", ...OF_OPERATION]);
    return this.data.sample.transfers.rows.filter(transfer =>
      this.passes(transfer, [...OF_THREAD, "file", "device"]) && this.clip(transfer).ns >= 0 &&
      (!byWaits || waitedFor.has(transfer.device)));
  }

  columnAt(ns, columns = COLUMNS) {
    return Math.max(Math.min(Math.floor(columns * (ns - this.from) / (this.to - this.from)), columns - 1), 0);
  }

  // For how long they were under way in each column, together.
  spread(rows, columns = COLUMNS) {
    const series = Array(columns).fill(0), width = (this.to - this.from) / columns;
    for (const {start, ns, weight} of rows) {
      for (let column = this.columnAt(start, columns); column <= this.columnAt(start + ns, columns); column++) {
        const left = this.from + column * width;
        series[column] += weight * Math.max(Math.min(start + ns, left + width) - Math.max(start, left), 0);
      }
    }
    return series;
  }

  overTime(transfers) {
    const heat = Array.from({length: HEAT_ROWS}, () => Array(COLUMNS).fill(0));
    for (const {start, dur, ns, weight} of this.operations)
      heat[Math.min(Math.floor(2 * Math.log2(Math.max(ns, 1))), HEAT_ROWS - 1)][this.columnAt(start + dur)] += weight;
    const devices = groupBy(transfers, transfer => transfer.device).map(([name, its]) => {
      const bytes = Array(COLUMNS).fill(0);
      for (const {start, ns, weight, bytes: size} of its)
        if (start + ns <= this.to) bytes[this.columnAt(start + ns)] += weight * size;
      return {name, busy: this.spread(its), bytes};
    });
    return {heat, devices, lacksDevices: false, columnNs: (this.to - this.from) / COLUMNS,
            causesOverTime: this.data.causes.map((_, cause) => this.spread(this.steps.filter(step => step.blame.cause == cause)))};
  }

  deviceUsers(transfers) {
    const mark = ns => {
      const depth = ns * STRIP_COLUMNS / (this.to - this.from);
      return " .:+#"[(depth > 0) + (depth >= 0.5) + (depth >= 2) + (depth >= 8)];
    };
    return longestList(groupBy(transfers, ({device, comm}) => JSON.stringify([device, comm])).map(([, its]) => ({
      device: its[0].device, name: its[0].comm, requests: weightOf(its), ns: weighedTime(its),
      bytes: sum(its.map(transfer => transfer.weight * transfer.bytes)),
      strip: this.spread(its, STRIP_COLUMNS).map(mark).join(""),
    })).sort(byTime));
  }

  findings(breakdown) {
    const [cause, culprit, root] = breakdown, whole = weighedTime(this.steps);
    if (!cause) return [this.data.sample.operations.wholeFrom ? "No operation in the sample passes these filters."
                                                              : "No operation passes these filters."];
    const figure = part => `${part.blame} (${percent(part.ns / whole)})`;
    return [`${percent(cause.ns / whole)} of the chosen time went to ${this.data.causes[cause.cause].activity}` +
            `${culprit?.depth == 1 ? `; most of all ${figure(culprit)}` : ""}${root?.depth == 2 ? `, ${figure(root)}` : ""}.`];
  }

  // The exact lists have more to say of an operation than the sample does.
  slowest(chosen, exact) {
    const key = row => `${row.thread} ${row.start} ${row.dur}`, known = new Map(exact.map(row => [key(row), row]));
    return [...chosen].sort(byTime).slice(0, SLOWEST_KEPT).map(row => known.get(key(row)) ?? row);
  }

  summary() {
    const {data, operations} = this, transfers = this.transfers(), breakdown = breakdownOf(this.steps);
    const spans = this.has(["file", ...OF_OPERATION]) ? [] : this.choose(data.sample.spans.rows, OF_THREAD);
    const tables = {Span: tableOf(spans, row => row.operation), Device: tableOf(transfers, row => `${row.device} ${row.op}`)};
    for (const [title, key] of Object.entries(DIMENSIONS))
      if (data.tables[title]) tables[title] = tableOf(operations, row => row[key]);
    const stuck = this.choose(data.stuck), waiters = new Set(operations.map(row => row.process));
    const processes = data.processes.rows.filter(row => waiters.has(row.name));
    return {...data, ...this.overTime(transfers), tables, breakdown, findings: this.findings(breakdown),
            operations: distributionOf(operations), requests: distributionOf(transfers.filter(row => row.isRequest)),
            deviceUsers: this.deviceUsers(transfers), stuck, stuckCount: stuck.length, change: null,
            slowest: this.slowest(operations, data.slowest), spans: this.slowest(spans, data.spans),
            spanCount: weightOf(spans), processes: {rows: processes, all: waiters.size}, threadTime: null};
  }
}
