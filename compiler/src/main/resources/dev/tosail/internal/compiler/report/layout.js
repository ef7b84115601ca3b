// Lays out a DAG in rows, from top to bottom. An edge that skips rows takes a thin slot in each, and
// all such edges from one node share theirs, so a mask that every block reads is one line.

const NODE_WIDTH = 264;
const NODE_HEIGHT = 44;
const ROW_HEIGHT = 66;
const GAP = 20;

/** A node or a passing edge. @typedef {{row: number, x: number, width: number, above: Slot[], below: Slot[]}} Slot */

/**
 * @param {number[][]} reads for each node, the earlier nodes that it reads
 * @returns {{nodes: Slot[], slots: Slot[], width: number, height: number}} with `x` at their centres
 */
function layOut(reads) {
  const nodes = rowsOf(reads).map((row) => newSlot(row, NODE_WIDTH));
  const slots = [...nodes, ...connect(nodes, reads)];
  /** @type {Slot[][]} */
  const rows = Array.from({ length: most(slots, (slot) => slot.row) + 1 }, () => []);
  slots.forEach((slot) => rows[slot.row].push(slot));
  rows.forEach((row) => align(row, "above"));
  [...rows].reverse().forEach((row) => align(row, "below"));
  rows.forEach((row) => align(row, "above"));
  const left = most(slots, (slot) => slot.width / 2 - slot.x) + GAP;
  slots.forEach((slot) => (slot.x += left));
  return {
    nodes,
    slots,
    width: most(slots, (slot) => slot.x + slot.width / 2) + GAP,
    height: rows.length * ROW_HEIGHT + GAP,
  };
}

/** @param {number} row @param {number} width @returns {Slot} */
function newSlot(row, width) {
  return { row, x: 0, width, above: [], below: [] };
}

/** Each node lies just below what it reads, and an input just above its first reader. @param {number[][]} reads */
function rowsOf(reads) {
  /** @type {number[]} */
  const rows = [];
  const firstReader = reads.map(() => Infinity);
  for (const operands of reads) {
    const row = most(operands, (operand) => rows[operand] + 1);
    operands.forEach((operand) => (firstReader[operand] = Math.min(firstReader[operand], row)));
    rows.push(row);
  }
  return rows.map((row, node) =>
    row === 0 && firstReader[node] < Infinity ? firstReader[node] - 1 : row,
  );
}

/** Links the nodes, and returns the slots that their edges pass. @param {Slot[]} nodes @param {number[][]} reads */
function connect(nodes, reads) {
  const link = (/** @type {Slot} */ from, /** @type {Slot} */ to) => {
    from.below.push(to);
    to.above.push(from);
  };
  const trunks = nodes.map((node) => [node]);
  reads.forEach((operands, reader) => {
    for (const trunk of operands.map((operand) => trunks[operand])) {
      const length = nodes[reader].row - trunk[0].row;
      while (trunk.length < length) {
        trunk.push(newSlot(trunk[0].row + trunk.length, 0));
        link(trunk[trunk.length - 2], trunk[trunk.length - 1]);
      }
      link(trunk[length - 1], nodes[reader]);
    }
  });
  return trunks.flatMap((trunk) => trunk.slice(1));
}

/**
 * Moves each slot of a row towards its neighbours on one side. Slots that would overlap move as one
 * block, in which edges give way to nodes.
 *
 * @param {Slot[]} row @param {"above" | "below"} side
 */
function align(row, side) {
  for (const slot of row) {
    const nodes = slot[side].filter((neighbour) => neighbour.width === slot.width);
    const followed = nodes.length > 0 ? nodes : slot[side];
    slot.x =
      followed.length > 0 ? sum(followed, (neighbour) => neighbour.x) / followed.length : slot.x;
  }
  row.sort((a, b) => a.x - b.x);
  /** @type {{start: number, weight: number, members: [Slot, number][]}[]} */
  const blocks = [];
  let end = 0;
  for (const slot of row) {
    const offset = end + slot.width / 2;
    end += slot.width + GAP;
    blocks.push({
      start: slot.x - offset,
      weight: slot.width > 0 ? 1e6 : 1,
      members: [[slot, offset]],
    });
    while (blocks.length > 1 && blocks[blocks.length - 2].start > blocks[blocks.length - 1].start) {
      const [a, b] = blocks.splice(-2);
      const weight = a.weight + b.weight;
      blocks.push({
        start: (a.start * a.weight + b.start * b.weight) / weight,
        weight,
        members: [...a.members, ...b.members],
      });
    }
  }
  blocks.forEach(({ start, members }) =>
    members.forEach(([slot, offset]) => (slot.x = start + offset)),
  );
}
