// SPDX-License-Identifier: GPL-2.0-or-later
// Waits and computes in known places, for the tests of stacks.
function pause() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 400); }
function save() { pause(); }
function render() {
  let total = 0;
  for (const end = Date.now() + 800; Date.now() < end;)
    for (let i = 0; i < 1e5; i++) total += Math.sqrt(i);
  return total;
}
save();
render();
