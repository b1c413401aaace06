// A layout that is painted with the pointer or the keyboard. Rows run along +y, so row 0 is lowest.
import { byId, element, fill } from "../shared/dom.js";
import { number, rounded, symbol, withUnit } from "../shared/format.js";

const MOVES = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [1, 0], ArrowDown: [-1, 0] };
const MOST_DRAWN = 120; // Along a side. More elements would be smaller than a few pixels.

export class LayoutEditor {
  /** Sizes, as [parameter][row][column]. Each stands for block × block elements. */
  geometry;
  block;
  #problem;
  #brushes;
  #cursor = [0, 0];
  #canvas = byId("layout-canvas");
  #onChange;

  constructor(problem, onChange) {
    this.#problem = problem;
    this.#onChange = onChange;
    this.#brushes = problem.parameters.map(makeBrush);
    fill(
      byId("brushes"),
      this.#brushes.map((brush) => brush.parentNode),
    );
    const canvas = this.#canvas;
    canvas.onpointerdown = canvas.onpointermove = (event) => this.#point(event);
    canvas.onkeydown = (event) => this.#press(event);
    canvas.onfocus = canvas.onblur = () => this.#draw();
  }

  load(geometry, block) {
    this.geometry = Array.isArray(geometry[0][0]) ? geometry : [geometry];
    this.block = block;
    this.#cursor = [0, 0];
    this.#changed();
  }

  randomise(random = Math.random) {
    const { parameters, blocks, block } = this.#problem;
    const grids = parameters.map(({ low, high }) => {
      const size = () => Math.min(Math.max(rounded(low + random() * (high - low)), low), high);
      return Array.from({ length: blocks[0] }, () => Array.from({ length: blocks[1] }, size));
    });
    this.load(grids, block);
  }

  fill() {
    this.geometry.forEach((grid, index) => grid.forEach((row) => row.fill(this.#size(index))));
    this.#changed();
  }

  get #shape() {
    return [this.geometry[0].length, this.geometry[0][0].length];
  }

  get #cellPx() {
    return this.#canvas.width / Math.max(...this.#shape);
  }

  #size(index) {
    return this.#brushes[index]?.valueAsNumber ?? 0;
  }

  #point(event) {
    if (event.buttons !== 1) return;
    const cellPx = (this.#cellPx * this.#canvas.clientWidth) / this.#canvas.width;
    const up = this.#canvas.clientHeight - event.offsetY;
    this.#moveTo([up, event.offsetX].map((px) => Math.floor(px / cellPx)));
    this.#paint();
  }

  #press(event) {
    const move = MOVES[event.key];
    if (move) this.#moveTo(this.#cursor.map((place, axis) => place + move[axis]));
    else if (event.key === " " || event.key === "Enter") this.#paint();
    else return;
    event.preventDefault();
    this.#draw();
  }

  #moveTo(places) {
    this.#cursor = places.map((place, axis) => Math.min(Math.max(place, 0), this.#shape[axis] - 1));
  }

  #paint() {
    const [row, column] = this.#cursor;
    if (this.geometry.every((grid, index) => grid[row][column] === this.#size(index))) return;
    this.geometry.forEach((grid, index) => (grid[row][column] = this.#size(index)));
    this.#changed();
  }

  #changed() {
    this.#draw();
    this.#onChange();
  }

  #draw() {
    const { block } = this;
    const [[rows, columns], cellPx] = [this.#shape, this.#cellPx];
    const {
      parameters: [{ name, unit, low, high }],
      simulator,
    } = this.#problem;
    this.#canvas.height = Math.max(rows * cellPx, 1);
    const pen = this.#canvas.getContext("2d");
    pen.setTransform(cellPx, 0, 0, -cellPx, 0, this.#canvas.height);
    const drawsElements = simulator && Math.max(rows, columns) * block <= MOST_DRAWN;
    this.geometry[0].forEach((sizes, row) =>
      sizes.forEach((size, column) => {
        const share = Math.min(Math.max((size - low) / (high - low), 0), 1);
        pen.fillStyle = size ? `hsl(220 75% ${96 - (drawsElements ? 24 : 60) * share}%)` : "white";
        pen.fillRect(column, row, 1, 1);
        const own = this.geometry.map((grid) => grid[row][column]);
        if (drawsElements && size) drawBlock(pen, simulator, [row, column], block, own);
      }),
    );
    let caption = `${rows * block} × ${columns * block} elements, with x to the right and y up.`;
    if (this.#canvas.matches(":focus-visible")) {
      const [row, column] = this.#cursor;
      Object.assign(pen, { strokeStyle: "#e8710a", lineWidth: 6 / cellPx });
      pen.strokeRect(column, row, 1, 1);
      const size = `${number(this.geometry[0][row][column])} ${symbol(unit)}`;
      caption = `Row ${row}, column ${column}: ${name} = ${size}. Space paints.`;
    }
    byId("layout-caption").textContent = caption;
  }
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

function makeBrush({ name, unit, low, high }) {
  const range = { min: low, max: high, step: rounded((high - low) / 50, 12), value: high };
  const slider = element("input", { type: "range", ...range });
  const shown = element("span", {}, number(high));
  slider.oninput = () => (shown.textContent = number(slider.valueAsNumber));
  element("label", {}, `Brush: ${withUnit(name, unit)}`, slider, shown);
  return slider;
}
