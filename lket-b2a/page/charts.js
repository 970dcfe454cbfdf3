/* SPDX-License-Identifier: GPL-2.0-or-later */
// Charts. They are drawn at the width that they get, so that their text keeps its size.
const AXIS_WIDTH = 64;

const rate = bytes => scaled(bytes, ["B/s", "kB/s", "MB/s", "GB/s"], 1000);

// A round step that gives about that many ticks.
function tickStep(range, ticks) {
  const power = 10 ** Math.floor(Math.log10(range / ticks));
  return [1, 2, 5, 10].map(factor => factor * power).find(step => range / step <= ticks);
}

const label = (x, y, anchor, text) => make("text", {x, y, "text-anchor": anchor}, text);

const level = (y, text, width) => [make("line", {class: "rule", x1: AXIS_WIDTH, x2: width, y1: y, y2: y}),
                                   label(AXIS_WIDTH - 6, y + 4, "end", text)];

const canvas = (width, top, height, ...content) =>
  make("svg", {width, height: height - top, viewBox: `0 ${top} ${width} ${height - top}`}, content);

function timeTicks(from, to, x, y, width) {
  const step = tickStep(Math.max(to - from, 10), Math.max(width / 110, 3)), ticks = [];
  const digits = Math.max(9 - Math.floor(Math.log10(step)), 0);
  for (let ns = Math.ceil(from / step) * step; x(ns) < width - 24 && ticks.length < 30; ns += step)
    ticks.push(label(x(ns), y, "middle", from ? `${(ns / 1e9).toFixed(digits)} s` : ns ? duration(ns) : "0"));
  return ticks;
}

function makeDraggable(chart, height, timeAt, choose) {
  const band = make("rect", {class: "band", y: 0, height, width: 0});
  const place = event => Math.max(event.clientX - chart.getBoundingClientRect().left, AXIS_WIDTH);
  let anchor = null;
  chart.append(band);
  chart.classList.add("timed");
  chart.onpointerdown = event => {
    if (event.button) return;
    anchor = place(event);
    chart.setPointerCapture(event.pointerId);
  };
  chart.onpointermove = event => {
    if (anchor === null) return;
    band.setAttribute("x", Math.min(anchor, place(event)));
    band.setAttribute("width", Math.abs(anchor - place(event)));
  };
  chart.onpointerup = chart.onpointercancel = event => {
    const ends = [anchor, place(event)].sort((a, b) => a - b);
    const isDrag = anchor !== null && event.type == "pointerup" && ends[1] - ends[0] > 3;
    anchor = null;
    band.setAttribute("width", 0);
    if (isDrag) choose(...ends.map(timeAt));
  };
}

// `axis` has the width, the time that is shown, its columns and losses, and what to do on a drag.
function timeChart(axis, height, draw) {
  const {width, from} = axis, span = Math.max(axis.to - from, 1), inside = part => Math.max(Math.min(part, 1), 0);
  const x = ns => AXIS_WIDTH + (width - AXIS_WIDTH) * inside((ns - from) / span);
  const cell = column => {
    const left = x(from + column * axis.columnNs);
    return {x: left, width: x(from + (column + 1) * axis.columnNs) - left};
  };
  const losses = axis.losses.filter(([since, until]) => until >= from && since <= axis.to).map(([since, until]) =>
    make("rect", {class: "loss", x: x(since), width: Math.max(x(until) - x(since), 1), y: 0, height},
         make("title", {}, "events were lost here")));
  const chart = canvas(width, -8, height + 20, draw(cell), losses, timeTicks(from, axis.to, x, height + 15, width));
  makeDraggable(chart, height, left => from + span * inside((left - AXIS_WIDTH) / (width - AXIS_WIDTH)), axis.choose);
  return chart;
}

// Each row of `heat` is half an octave.
function heatMap(axis, heat) {
  const used = heat.map((row, index) => sum(row) ? index : -1).filter(index => index >= 0);
  const lowest = Math.max(used[0] - 1, 0), rows = used.at(-1) + 2 - lowest, height = 180;
  const most = largest(heat.map(largest));
  const y = ns => height * (1 - (2 * Math.log2(ns) - lowest) / rows);
  const factors = rows > 14 ? [1] : [1, 2, 5], levels = [];
  for (let decade = 1; decade < 1e13; decade *= 10)
    for (const ns of factors.map(factor => factor * decade))
      if (y(ns) >= 0 && y(ns) <= height) levels.push(level(y(ns), duration(ns), axis.width));
  return timeChart(axis, height, cell => [levels, used.map(row => heat[row].map((operations, column) => {
    const [from, to] = [row, row + 1].map(edge => 2 ** (edge / 2));
    return operations > 0 && make("rect", {
      ...cell(column), class: "heat", y: y(to), height: height / rows,
      opacity: 0.3 + 0.7 * Math.log(operations + 1) / Math.log(most + 1),
    }, make("title", {}, `${count(operations)} took ${duration(from)} to ${duration(to)}`));
  }))]);
}

// `series` are {name, colour, values}, with a value for each column.
function valueChart(axis, series, format, stacked) {
  const totals = series[0].values.map((_, column) => series.map(one => one.values[column]));
  const most = largest(totals.map(stacked ? sum : largest)) || 1;
  const height = 110, step = tickStep(most, 3), top = Math.ceil(most / step - 0.001) * step, levels = [];
  const y = value => height * (1 - value / top);
  for (let tick = 0; tick * step <= top * 1.001; tick++)
    levels.push(level(y(tick * step), tick ? format(tick * step) : "0", axis.width));
  const bars = cell => totals.map((values, column) => values.map((value, index) =>
    value > 0 && make("rect", {
      ...cell(column), y: y(sum(values.slice(0, index + 1))), height: height - y(value),
      fill: series[index].colour,
    }, make("title", {}, `${series[index].name}: ${format(value)}`))));
  const lines = cell => series.map(one => make("path", {
    d: one.values.map((value, column) =>
      `${column ? "V" : `M${cell(0).x} `}${y(value)}h${cell(column).width}`).join(""),
    fill: "none", stroke: one.colour, "stroke-width": 1.5,
  }, make("title", {}, one.name)));
  return timeChart(axis, height, cell => [levels, (stacked ? bars : lines)(cell)]);
}

function histogram(times, room) {
  const first = times.octaves.findIndex(number => number), counts = times.octaves.slice(first);
  const width = Math.min(room, 510), height = 110, most = largest(counts), slots = Math.max(counts.length, 6);
  const x = index => 26 + (width - 52) * index / slots, every = Math.ceil(slots / (width / 75));
  const edges = Array.from({length: slots + 1}, (_, index) => index % every == 0 &&
    label(x(index), height + 15, "middle", duration(2 ** (first + index))));
  return canvas(width, -14, height + 20,
    make("line", {class: "rule", x1: x(0), x2: x(slots), y1: height, y2: height}), edges,
    counts.map((number, index) => {
      const tall = Math.max(height * number / most, 1);
      return number > 0 && [
        make("rect", {class: "heat", x: x(index) + 1, width: x(1) - x(0) - 2, y: height - tall, height: tall},
             make("title", {}, count(number))),
        (x(1) - x(0) > 24 || number == most) && label(x(index + 0.5), height - tall - 3, "middle",
          Math.round(number).toLocaleString("en-US", {notation: "compact"}))];
    }));
}

// One lane for each cause, with an operation's steps in their order.
function stepChart(operation, causes, width) {
  const lanes = [...new Set(operation.steps.map(step => step.blame.cause))], height = 22 * lanes.length;
  const x = ns => AXIS_WIDTH + (width - AXIS_WIDTH) * ns / Math.max(operation.dur, 1);
  const steps = operation.steps.map(({start, ns, blame}) => make("rect", {
    x: Math.min(x(start - operation.start), width - 2), width: Math.max(x(ns) - x(0), 2),
    y: 22 * lanes.indexOf(blame.cause) + 3, height: 16, fill: causes[blame.cause].colour,
  }, make("title", {}, `${causes[blame.cause].name}, ${duration(ns)} ${visible(blame.sentence)}`)));
  return canvas(width, 0, height + 22, lanes.map((cause, lane) => level(22 * lane + 11, causes[cause].name, width)),
                steps, timeTicks(0, operation.dur, x, height + 14, width));
}
