/* SPDX-License-Identifier: GPL-2.0-or-later */
// Who waited for whom, and the flame graph. Both are drawn from the chosen steps of operations.
const NODES_IN_COLUMN = 6, NODE_PITCH = 66;

// The waiter, what it waited for, and the end of the chain if that is something else.
function chainOf({blame, operation}, causes) {
  const task = (name, filter) => name && {name, filter, isTask: true};
  const thing = (resource, device, cause) => resource && resource == device
    ? {name: device, filter: "device"} : {name: resource ?? causes[cause].name};
  const chain = [task(operation.comm ?? "?", "comm"),
                 {...task(blame.culprit, "culprit") || thing(blame.resource, blame.device, blame.cause), cause: blame.cause}];
  if (blame.root)
    chain.push({...task(blame.rootCulprit, "culprit") || thing(blame.rootResource, blame.rootDevice, blame.rootCause),
                cause: blame.rootCause});
  return chain;
}

// The largest few of each column. The rest are one node.
function nodesOf(chains) {
  const least = weighedTime(chains) / 50;
  return [0, 1, 2].map(column => {
    const reaching = chains.filter(({chain}) => chain[column]);
    const nodes = groupBy(reaching, ({chain}) => `${chain[column].isTask} ${chain[column].name}`).map(
      ([, its]) => ({...its[0].chain[column], its, ns: weighedTime(its)})).sort(byTime);
    const kept = Math.min(nodes.filter(node => node.ns >= least).length, NODES_IN_COLUMN - 1);
    const rest = nodes.length > kept + 1 ? nodes.splice(kept) : [];
    if (rest.length)
      nodes.push({name: `${rest.length} others`, its: rest.flatMap(node => node.its), ns: sum(rest.map(node => node.ns))});
    nodes.forEach((node, row) => node.its.forEach(({rows}) => rows[column] = row));
    return nodes;
  }).filter(nodes => nodes.length);
}

function waitGraph(steps, causes, width, link) {
  const waits = steps.filter(step => causes[step.blame.cause].name != "running");
  const chains = groupBy(waits, step => step.operation.comm ?? "?").flatMap(([, own]) => groupBy(own, step => step.blame).map(
    ([, its]) => ({chain: chainOf(its[0], causes), rows: [], weight: 1, ns: weighedTime(its)})));
  if (!chains.length) return null;
  const columns = nodesOf(chains), whole = weighedTime(chains), box = Math.min(width / columns.length * 0.76, 230);
  const left = column => column * (width - box) / (columns.length - 1), middle = row => (row + 0.5) * NODE_PITCH;
  const height = NODE_PITCH * largest(columns.map(nodes => nodes.length));
  const edges = [1, 2].flatMap(column => groupBy(chains.filter(({chain}) => chain[column]), ({chain, rows}) =>
    `${rows[column - 1]} ${rows[column]} ${chain[column].cause}`).map(([, its]) =>
    ({column, ns: weighedTime(its), cause: its[0].chain[column].cause, ends: its[0].rows.slice(column - 1, column + 1)}))
  ).filter(edge => edge.ns >= whole / 100);
  // The bands that meet at a node lie side by side.
  const thickness = edge => Math.max(44 * edge.ns / whole, 1.5);
  const end = (edge, side) => {
    const meeting = edges.filter(other => other.column == edge.column && other.ends[side] == edge.ends[side]).sort(
      (a, b) => a.ends[1 - side] - b.ends[1 - side]);
    return middle(edge.ends[side]) - sum(meeting.map(thickness)) / 2 +
           sum(meeting.slice(0, meeting.indexOf(edge)).map(thickness)) + thickness(edge) / 2;
  };
  const bands = edges.map(edge => {
    const [x0, x1] = [left(edge.column - 1) + box, left(edge.column)], [y0, y1] = [end(edge, 0), end(edge, 1)];
    const {name, colour, meaning} = causes[edge.cause];
    return make("path", {class: "band-of-wait", stroke: colour, "stroke-width": thickness(edge),
                         d: `M${x0} ${y0}C${(x0 + x1) / 2} ${y0} ${(x0 + x1) / 2} ${y1} ${x1} ${y1}`},
                make("title", {}, `${name}, ${duration(edge.ns)}. ${meaning}`));
  });
  const boxes = columns.map((nodes, column) => nodes.map((node, row) => make("div", {
    class: `node ${node.isTask ? "task" : ""}`, title: visible(node.name),
    style: `left:${left(column)}px;top:${row * NODE_PITCH + 5}px;width:${box}px;height:${NODE_PITCH - 10}px`,
  }, make("div", {}, node.filter ? link(node.filter, node.name) : visible(node.name)), aside(duration(node.ns)))));
  const titles = ["Who waited", "for whom or what", "which waited for"].slice(0, columns.length);
  return {causes: [...new Set(edges.sort(byTime).map(edge => edge.cause))],
          picture: [make("div", {class: "heads soft"}, titles.map(title => make("span", {style: `width:${box}px`}, title))),
                    make("div", {class: "graph"}, canvas(width, 0, height, bands), boxes)]};
}

function flameTree(operations, causes) {
  const root = {name: "all", ns: 0, children: new Map()};
  const enter = (parent, name, ns, more) => {
    const node = entry(parent.children, name, () => ({name, ns: 0, children: new Map(), parent, ...more}));
    node.ns += ns;
    return node;
  };
  for (const operation of operations) {
    const ns = operation.weight * operation.chosenNs;
    let node = enter(root, operation.comm ?? "?", ns);
    root.ns += ns;
    for (const [name, line] of [...operation.stack ?? [["[no stack]"]]].reverse()) {
      node = enter(node, name, ns, {lines: new Set()});
      if (line) node.lines.add(line);
    }
    node = enter(node, `${operation.operation} `, ns, {lines: new Set()});
    for (const step of operation.chosen)
      enter(node, causes[step.blame.cause].name, step.weight * step.ns, {cause: causes[step.blame.cause]});
  }
  return root;
}

// From the thread at the top down to the cause. A click zooms in, or out again.
function flameGraph(operations, causes) {
  const root = flameTree(operations, causes), picture = make("div", {class: "flame"});
  const status = make("p", {class: "soft status"}, "Point at a frame for its source lines.");
  const describe = node => `${visible(node.name)}: ${duration(node.ns)}, ${percent(node.ns / root.ns)}. ` +
                           (node.cause?.meaning ?? visible([...node.lines ?? []].slice(0, 3).join(", ")));
  const frame = (node, focus, below) => {
    const tell = () => status.textContent = describe(node);
    return make("div", {style: `width:${100 * Math.min(node.ns / Math.min(node.parent?.ns ?? node.ns, focus.ns), 1)}%`},
      node.button = make("button", {
        style: node.cause ? `background:${node.cause.colour}` : "", class: node.cause ? "cause" : "",
        tabindex: node.ns >= focus.ns / 20 ? 0 : -1, onmouseover: tell, onfocus: tell,
        onclick: () => {
          show(node);
          node.button.focus({preventScroll: true});
        },
      }, visible(node.name)), make("div", {class: "callees"}, below));
  };
  const branch = (node, focus) => frame(node, focus, [...node.children.values()].sort(byTime).filter(
    child => child.ns >= focus.ns / 300).map(child => branch(child, focus)));
  const show = focus => {
    let drawn = branch(focus, focus);
    for (let node = focus.parent; node; node = node.parent) drawn = frame(node, focus, drawn);
    picture.replaceChildren(drawn);
  };
  show(root);
  return [picture, status];
}
