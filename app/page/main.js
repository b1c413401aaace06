// The frame around the views. The address names one, as in #/design or #/design?model=<id>.
import { Refusal, isServiceBusy } from "./core/api.js";
import { h, mount, redraw } from "./core/dom.js";
import { save } from "./core/files.js";
import { Query } from "./core/query.js";
import { readSaved } from "./core/work.js";
import { card, warnings } from "./shared/cards.js";
import { button, fileButton } from "./shared/fields.js";

// A view's module has its `work`, and `describe()` derives all that it shows from that.
// `follow(link)` takes the fields of a link, and any `toSave()` puts results into a saved file.
const VIEWS = {
  structure: "Structure",
  design: "Design",
  "far-field": "Far field",
  lenses: "Lenses",
  data: "Data",
};

/** Each view loads when it is first opened, so that the others do not delay the first plot. */
const load = (name) =>
  import(`./${name}/view.js`).catch(() => {
    throw new Refusal("The page has not loaded. Reload it: the service may be busy or away.");
  });
const views = new Query(load);
const opening = new Query(async ({ file, name, link }) => {
  if (link)
    return void (await (await load(name)).follow(Object.fromEntries(new URLSearchParams(link))));
  const saved = await readSaved(file);
  (await load(Object.hasOwn(VIEWS, saved.view) ? saved.view : viewName())).work.open(saved.inputs);
  location.hash = `#/${saved.view}`;
});

function viewName() {
  const asked = location.hash.match(/^#\/([\w-]+)/)?.[1];
  return Object.hasOwn(VIEWS, asked) ? asked : "structure";
}

/** A link's fields are an edit. They leave the address, so that Back does not make it again. */
function route() {
  const [name, link] = [viewName(), location.hash.split("?")[1]];
  redraw();
  if (!link) return;
  history.replaceState(null, "", `#/${name}`);
  opening.run({ name, link });
}

function describe() {
  const name = viewName();
  const loaded = views.of(name);
  const view = loaded.current;
  const faults = [loaded, opening.read()].filter(({ refusal }) => refusal);
  return [
    topBar(name, view),
    isServiceBusy() &&
      h("p.warning", { id: "busy", role: "status" }, "The service is busy. Trying again shortly…"),
    h(
      "main",
      { "aria-busy": `${loaded.isBusy}` },
      faults.length > 0 &&
        card({
          id: "faults",
          title: "It did not open",
          results: faults,
          tools: button("Close", () => opening.forget()),
        }),
      view?.work.isKept === false &&
        warnings(["This work is too large to outlast a reload. Save it."]),
      view && h("div.view", { id: name, key: name }, contentOf(view)),
    ),
  ];
}

/** A saved file may have been edited into anything. Undo and New must still be there. */
function contentOf(view) {
  try {
    return view.describe();
  } catch (error) {
    reportError(error);
    return h("p.error", { role: "alert" }, "These inputs cannot be shown. Press Undo or New.");
  }
}

function topBar(current, view) {
  const links = Object.entries(VIEWS).map(([name, title]) =>
    h("a", { href: `#/${name}`, "aria-current": name === current && "page" }, title),
  );
  const work = view?.work;
  return h(
    "header.top",
    h(
      "h1",
      h("img", { src: "page/icon.svg", alt: "", width: 28, height: 28 }),
      h("span", "lightloom"),
    ),
    h("nav", { "aria-label": "Views" }, links, h("a", { href: "docs" }, "API")),
    h(
      "div.tools",
      button("Undo", work?.undo, { disabled: !work?.canUndo, title: "Ctrl+Z" }),
      button("Redo", work?.redo, { disabled: !work?.canRedo, title: "Ctrl+Shift+Z" }),
      button("New", work?.reset, { disabled: !work, title: "Start this view afresh" }),
      fileButton("Open", ([file]) => opening.run({ file, at: Date.now() }), {
        id: "open",
        accept: ".json",
      }),
      button("Save", () => save(work.toFile(view.toSave?.())), { disabled: !work }),
    ),
  );
}

addEventListener("keydown", (event) => {
  const [key, work] = [event.key?.toLowerCase(), views.read().current?.work];
  if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key) || !work) return;
  if (event.target.matches("dialog *, [type=search]")) return; // These hold no inputs.
  event.preventDefault();
  const focused = document.activeElement;
  focused.blur(); // A field keeps what is typed in it for as long as it has the focus.
  focused.focus();
  if (key === "y" || event.shiftKey) work.redo();
  else work.undo();
});
addEventListener("focusout", redraw);
addEventListener("hashchange", route);
mount(document.getElementById("page"), describe);
route();
