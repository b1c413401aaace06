// A list that the service keeps: shown in pages, asked for again and again, and acted on.
import { get, listAll, patch, remove } from "../core/api.js";
import { h } from "../core/dom.js";
import { download } from "../core/files.js";
import { POLL_MS, cancel, isLive } from "../core/jobs.js";
import { look } from "../core/looks.js";
import { Query } from "../core/query.js";
import { card, from, withRefusalsPlaced } from "../shared/cards.js";
import { button } from "../shared/fields.js";
import { count, nameOf } from "../shared/format.js";
import { hint, table } from "../shared/parts.js";

const PAGE_SIZE = 8;
const MOST_SHIPPED = 20;
const IDLE_MS = 2000;
const VERBS = {
  download: (_, { path }) => download({ path }),
  cancel: (_, { id }) => cancel(id),
  rename: (path, { name }) => patch(path, { name }),
  delete: (path, { force }) => remove(force ? `${path}?force=true` : path),
};

export class List {
  #kind;
  #pages;
  #whole;
  #shipped = null;
  #actions;

  constructor(kind) {
    this.#kind = kind;
    this.#pages = new Query(({ offset }, context) => this.#readPage(offset, context), {
      renewMs: (page) => (page?.items.some(isLive) ? POLL_MS : IDLE_MS),
    });
    this.#whole = new Query((_, context) => listAll(`/v1/${kind}`, context));
    this.#actions = new Query(async (action) => {
      await VERBS[action.verb](`/v1/${kind}/${action.id}`, action);
      this.#pages.run();
    });
  }

  /** The service lists what ships with it first. Here that comes last, after the user's own. */
  async #readPage(offset, context) {
    const read = (from, limit) => get(`/v1/${this.#kind}?offset=${from}&limit=${limit}`, context);
    this.#shipped ??= (await read(0, MOST_SHIPPED)).items.filter((item) => !item.created_at);
    const { items, total } = await read(this.#shipped.length + offset, PAGE_SIZE);
    const rest = this.#shipped.slice(Math.max(offset + this.#shipped.length - total, 0));
    return { items: [...items, ...rest].slice(0, PAGE_SIZE), total };
  }

  get #offset() {
    return look(`${this.#kind} offset`).or(0);
  }

  get page() {
    return this.#pages.of({ offset: this.#offset.value });
  }

  /** Every item, for a menu. They are read again only when the shown page has changed. */
  get all() {
    const page = this.page.value;
    return (
      (page && page.items.length < page.total ? this.#whole.of(page).value : null) ??
      page?.items ??
      []
    );
  }

  /** Shows the newest items at once, as when one has been added. */
  renew() {
    this.#offset.set(0);
    this.#pages.run({ offset: 0 });
  }

  /** The name of an item, or its id if it has gone. */
  nameOf(id) {
    return id && nameOf(this.all.find((item) => item.id === id) ?? { id });
  }

  action(text, action, props) {
    const disabled = this.#actions.read(action).isBusy;
    return button(text, () => this.#actions.run(action), { class: "link", disabled, ...props });
  }

  /** The buttons that rename and delete an item. Each asks first. */
  housekeeping(item) {
    const { id } = item;
    const rename = () => {
      const name = prompt(`A new name for ${nameOf(item)}:`, item.name ?? "");
      if (name !== null) this.#actions.run({ verb: "rename", id, name });
    };
    const remove = () =>
      confirm(`Delete ${nameOf(item)}?`) && this.#actions.run({ verb: "delete", id });
    return [
      button("Rename", rename, { class: "link" }),
      button("Delete", remove, { class: "link danger" }),
    ];
  }

  card({ title, tools, results = [], headings, rowOf, ifEmpty }, ...details) {
    const acted = this.#actions.read();
    const list = ({ items, total }) => [
      items.length
        ? table(headings, items.map(rowOf))
        : hint(total ? "This page is empty." : ifEmpty),
      this.#pager(total),
    ];
    return withRefusalsPlaced(
      card(
        { id: this.#kind, title, tools, results: [this.page, acted, ...results] },
        acted.refusal && this.#afterRefusal(acted.refusal),
        from(this.page, list),
        details,
      ),
    );
  }

  #afterRefusal({ code, request }) {
    const dismiss = () => this.#actions.forget();
    const canForce = code === "needs_force";
    return h(
      "div.row",
      canForce &&
        this.action("Delete with force", { ...request, force: true }, { class: "danger" }),
      button("Dismiss", dismiss),
    );
  }

  #pager(total) {
    const offset = this.#offset;
    if (total <= PAGE_SIZE && !offset.value) return null;
    const last = Math.min(offset.value + PAGE_SIZE, total);
    return h(
      "div.row.pager",
      h(
        "span.hint",
        `${count(Math.min(offset.value + 1, last))} to ${count(last)} of ${count(total)}`,
      ),
      button("Previous", () => offset.set(offset.value - PAGE_SIZE), { disabled: !offset.value }),
      button("Next", () => offset.set(offset.value + PAGE_SIZE), { disabled: last >= total }),
    );
  }
}

export const [jobs, datasets, models, problems] = ["jobs", "datasets", "models", "problems"].map(
  (kind) => new List(kind),
);

export const actions = (...buttons) => h("span.actions", buttons);

/** A name, above the id that the API knows it by. */
export const named = (item) =>
  h("span", nameOf(item), nameOf(item) !== item.id && h("small", item.id));

/** A radio button that shows an item's details. */
export const choice = (selected, item, isShown, label = named(item)) =>
  h(
    "label",
    h("input", { type: "radio", checked: isShown, onchange: () => selected.set(item.id) }),
    label,
  );
