/* SPDX-License-Identifier: GPL-2.0-or-later */
// Builds elements and charts. Text from the trace only ever becomes a text node or an attribute.
"use strict";

const SVG_TAGS = new Set(["svg", "rect", "line", "text", "path", "title"]);
const CHART_WIDTH = 1040, AXIS_WIDTH = 72;

function make(tag, attributes, ...children) {
  const element = SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag)
                                    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes || {})) element.setAttribute(name, value);
  element.append(...children.flat(Infinity).filter(child => child || child === 0));
  return element;
}

function scaled(number, units, step) {
  let unit = 0;
  for (; number >= 999.5 && unit < units.length - 1; unit++) number /= step;
  return `${+number.toPrecision(3)} ${units[unit]}`;
}

const duration = ns => ns >= 1e12 ? `${Math.round(ns / 1e9)} s`
                                  : scaled(ns, ["ns", "\u00b5s", "ms", "s"], 1000);
const rate = bytes => scaled(bytes, ["B/s", "kB/s", "MB/s", "GB/s"], 1000);
const count = number => number.toLocaleString("en-US");
const percent = part => `${(100 * part).toFixed(1)}%`;
const sum = numbers => numbers.reduce((a, b) => a + b, 0);

// A round step that gives about that many ticks.
function tickStep(range, ticks) {
  const power = 10 ** Math.floor(Math.log10(range / ticks));
  return [1, 2, 5, 10].map(factor => factor * power).find(step => range / step <= ticks);
}

const label = (x, y, anchor, text) => make("text", {x, y, "text-anchor": anchor}, text);

function level(y, text, width = CHART_WIDTH) {
  return [make("line", {class: "rule", x1: AXIS_WIDTH, x2: width, y1: y, y2: y}),
          label(AXIS_WIDTH - 6, y + 4, "end", text)];
}

// A chart over the time of the trace, with the stretches in which events were lost shaded.
function timeChart(report, height, draw) {
  const span = Math.max(report.ns, 1), step = tickStep(span, 10);
  const x = ns => AXIS_WIDTH + (CHART_WIDTH - AXIS_WIDTH) * Math.min(ns / span, 1);
  const cell = column => {
    const left = x(column * report.columnNs);
    return {x: left, width: x((column + 1) * report.columnNs) - left};
  };
  const ticks = [];
  for (let ns = 0; ns < span * 0.98; ns += step)
    ticks.push(label(x(ns), height + 15, "middle", ns ? duration(ns) : "0"));
  const losses = report.losses.map(([since, until]) => make("rect", {
    x: x(since), width: Math.max(x(until) - x(since), 1), y: 0, height, fill: "#d33", opacity: 0.15,
  }, make("title", {}, "events were lost here")));
  return make("svg", {viewBox: `0 -8 ${CHART_WIDTH} ${height + 28}`, "shape-rendering": "crispEdges"},
              draw(cell, x), losses, ticks);
}

function heatMap(report) {
  const used = report.heat.map((row, index) => sum(row) ? index : -1).filter(index => index >= 0);
  const lowest = Math.max(used[0] - 1, 0), rows = used.at(-1) + 2 - lowest, height = 200;
  const most = Math.max(...report.heat.map(row => Math.max(...row)));
  const y = ns => height * (1 - (2 * Math.log2(ns) - lowest) / rows);
  const factors = rows > 14 ? [1] : [1, 2, 5], levels = [];
  for (let decade = 1; decade < 1e13; decade *= 10)
    for (const ns of factors.map(factor => factor * decade))
      if (y(ns) >= 0 && y(ns) <= height) levels.push(level(y(ns), duration(ns)));
  return timeChart(report, height, cell => [levels, used.map(row => report.heat[row].map(
    (operations, column) => {
      const strength = Math.log(operations + 1) / Math.log(most + 1);
      const [from, to] = [row, row + 1].map(edge => 2 ** (edge / 2));
      return operations > 0 && make("rect", {
        ...cell(column), y: y(to), height: height / rows,
        fill: `hsl(${205 + 25 * strength} 70% ${78 - 52 * strength}%)`,
      }, make("title", {}, `${count(operations)} took ${duration(from)} to ${duration(to)}`));
    }))]);
}

// `series` are {name, colour, values}, with a value for each column.
function valueChart(report, series, format, stacked) {
  const totals = series[0].values.map((_, column) => series.map(one => one.values[column]));
  const most = Math.max(...totals.map(values => stacked ? sum(values) : Math.max(...values))) || 1;
  const height = 110, step = tickStep(most, 3), top = Math.ceil(most / step) * step, levels = [];
  const y = value => height * (1 - value / top);
  for (let tick = 0; tick * step <= top * 1.001; tick++)
    levels.push(level(y(tick * step), tick ? format(tick * step) : "0"));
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
  return [timeChart(report, height, cell => [levels, (stacked ? bars : lines)(cell)]), legend(series)];
}

const swatch = colour => make("span", {class: "swatch", style: `background:${colour}`});

function legend(series) {
  return make("div", {class: "legend"}, series.map(one => make("span", {}, swatch(one.colour), one.name)));
}

function histogram(times) {
  const first = times.octaves.findIndex(number => number), counts = times.octaves.slice(first);
  const width = 510, height = 110, most = Math.max(...counts), slots = Math.max(counts.length, 6);
  const x = index => 26 + (width - 52) * index / slots, every = Math.ceil(slots / 7);
  const edges = Array.from({length: slots + 1}, (_, index) => index % every == 0 &&
    label(x(index), height + 15, "middle", duration(2 ** (first + index))));
  return make("svg", {viewBox: `0 -14 ${width} ${height + 34}`},
    make("line", {class: "rule", x1: x(0), x2: x(slots), y1: height, y2: height}), edges,
    counts.map((number, index) => {
      const tall = Math.max(height * number / most, 1);
      return number > 0 && [
        make("rect", {x: x(index) + 1, width: x(1) - x(0) - 2, y: height - tall, height: tall,
                      fill: "#3f74b8"}, make("title", {}, count(number))),
        label(x(index + 0.5), height - tall - 3, "middle",
              number.toLocaleString("en-US", {notation: "compact"}))];
    }));
}
