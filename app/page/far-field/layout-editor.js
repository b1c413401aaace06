// A layout that is painted with the pointer or the keyboard. Rows run along +y, so row 0 is lowest.
import { h } from "../core/dom.js";
import { look } from "../core/looks.js";
import { clamp } from "../core/values.js";
import { roundStep } from "../plots/scales.js";
import { button, numberInput } from "../shared/fields.js";
import { number, rounded, symbol, withUnit } from "../shared/format.js";
import { dragging, fingerSwitch, sharesIn } from "../shared/pointer.js";
import { filled, painted, shapeOf } from "./layouts.js";

const MOVES = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [1, 0], ArrowDown: [-1, 0] };
const MOST_DRAWN = 120; // Along a side. More elements would be smaller than a few pixels.
const SIDE_PX = 800;

export function layoutEditor({ problem, setup, layout, setLayout, brush }) {
  const shape = shapeOf(layout);
  const inside = (cell) => cell.map((place, axis) => clamp(place, 0, shape[axis] - 1));
  const brushes = problem.parameters.map(({ name, high }) => brush.at(name).or(high));
  const sizes = brushes.map(({ value }) => value);
  const keyboard = look("layout cell");
  const cell = keyboard.value && inside(keyboard.value);

  function startStroke(down) {
    const canvas = down.currentTarget;
    const cellAt = (event) =>
      inside(
        sharesIn(canvas, event)
          .reverse()
          .map((share, axis) => Math.floor(share * shape[axis])),
      );
    let [last, stroked] = [cellAt(down), layout];
    function move(event) {
      stroked = painted(stroked, last, (last = cellAt(event)), sizes);
      setLayout(stroked);
    }
    keyboard.remove();
    move(down);
    return { move };
  }

  function onkeydown(event) {
    const [move, at] = [MOVES[event.key], cell ?? [0, 0]];
    if (move) keyboard.set(inside(at.map((place, axis) => place + move[axis])));
    else if (event.key === " " || event.key === "Enter") setLayout(painted(layout, at, at, sizes));
    else return;
    event.preventDefault();
  }

  const simulator = problem.simulator && { ...problem.simulator, ...setup };
  const canvas = h("canvas", {
    id: "layout-canvas",
    tabindex: 0,
    role: "application",
    "aria-label": "Layout. The arrow keys move, and Space paints.",
    ...dragging(startStroke),
    onkeydown,
    onfocus: ({ target }) => target.matches(":focus-visible") && keyboard.set([0, 0]),
    onblur: keyboard.remove,
    paint: (element) => draw(element, layout, problem.parameters[0], simulator, cell),
    from: [...layout.geometry, layout.block, problem, setup.pitch_um, `${cell}`],
  });
  return [
    h(
      "div",
      { "data-field": ["geometry", "block"] },
      canvas,
      h("p.hint", { id: "layout-caption", "aria-live": "polite" }, caption(layout, problem, cell)),
    ),
    fingerSwitch("A finger paints"),
    problem.parameters.map((parameter, index) =>
      h(
        "div.row.brush",
        brushFields(parameter, brushes[index]),
        index === 0 && button("Fill", () => setLayout(filled(layout, sizes))),
      ),
    ),
  ];
}

function caption(layout, { parameters: [{ name, unit }] }, cell) {
  const [rows, columns] = shapeOf(layout).map((side) => side * layout.block);
  if (!cell) return `${rows} × ${columns} elements, with x to the right and y up. Size 0 is empty.`;
  const size = `${number(layout.geometry[0][cell[0]][cell[1]])} ${symbol(unit)}`;
  return `Row ${cell[0] + 1}, column ${cell[1] + 1}: ${name} = ${size}. Space paints.`;
}

function brushFields({ name, unit, low, high }, size) {
  const [label, step] = [`Brush: ${withUnit(name, unit)}`, roundStep((high - low) / 100)];
  const oninput = ({ target }) => size.set(target.valueAsNumber);
  const min = rounded(step * Math.ceil(low / step - 1e-9), 12);
  return [
    h("span", label),
    h("input", {
      type: "range",
      "aria-label": label,
      min,
      max: high,
      step,
      value: size.value,
      oninput,
    }),
    numberInput(size, { "aria-label": `Value of ${label}`, min: 0 }),
  ];
}

function draw(canvas, layout, { low, high }, simulator, cell) {
  const { geometry, block } = layout;
  const [rows, columns] = shapeOf(layout);
  const cellPx = SIDE_PX / Math.max(rows, columns);
  Object.assign(canvas, { width: Math.ceil(columns * cellPx), height: Math.ceil(rows * cellPx) });
  const pen = canvas.getContext("2d");
  pen.setTransform(cellPx, 0, 0, -cellPx, 0, canvas.height);
  const drawsElements = simulator?.pitch_um > 0 && Math.max(rows, columns) * block <= MOST_DRAWN;
  geometry[0].forEach((sizes, row) =>
    sizes.forEach((size, column) => {
      const share = clamp((size - low) / (high - low), 0, 1);
      pen.fillStyle = size ? `hsl(220 75% ${96 - (drawsElements ? 24 : 60) * share}%)` : "white";
      pen.fillRect(column, row, 1, 1);
      const own = geometry.map((grid) => grid[row][column]);
      if (drawsElements && size > 0 && Math.min(...own) >= 0)
        drawBlock(pen, simulator, [row, column], block, own);
    }),
  );
  if (!cell) return;
  Object.assign(pen, { strokeStyle: "#e8710a", lineWidth: 6 / cellPx });
  pen.strokeRect(cell[1], cell[0], 1, 1);
}

/** Draws a block's elements to scale. The pen's unit is one block. */
function drawBlock(pen, { elements, pitch_um }, [row, column], block, sizes) {
  const meaning = elements.size_means;
  const unit = pitch_um * block * (["diameter", "side", "sides"].includes(meaning) ? 2 : 1);
  const reach = sizes[0] / unit;
  const hasTwo = sizes.length > 1 && ["semi-axes", "sides"].includes(meaning);
  const reachY = hasTwo ? sizes[1] / unit : reach;
  const halfArm = elements.arm_width_um / 2 / unit;
  pen.fillStyle = "#1b3273";
  pen.beginPath();
  for (let index = 0; index < block * block; index++) {
    const x = column + ((index % block) + 0.5) / block;
    const y = row + (Math.floor(index / block) + 0.5) / block;
    if (meaning === "side" || meaning === "sides") {
      pen.rect(x - reach, y - reachY, 2 * reach, 2 * reachY);
    } else if (elements.kind === "crosses") {
      pen.rect(x - reach, y - halfArm, 2 * reach, 2 * halfArm);
      pen.rect(x - halfArm, y - reach, 2 * halfArm, 2 * reach);
    } else {
      pen.moveTo(x + reach, y);
      pen.ellipse(x, y, reach, reachY, 0, 0, 2 * Math.PI);
    }
  }
  pen.fill();
}
