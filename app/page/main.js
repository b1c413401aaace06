// Shows the view that the address names, as in #/design or #/far-field/<model>.
import * as design from "./design/view.js";
import { byId } from "./shared/dom.js";
import { attempt } from "./shared/messages.js";
import { anticipatePlotly } from "./shared/plotly.js";

// The other views load when first opened, so that they do not delay the first plot.
const VIEWS = {
  design: async () => design,
  "far-field": () => import("./far-field/view.js"),
  data: () => import("./data/view.js"),
};

async function route() {
  const [, asked, model] = location.hash.split("/");
  const name = Object.hasOwn(VIEWS, asked) ? asked : "design";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  }
  for (const each of Object.keys(VIEWS)) byId(each).hidden = each !== name;
  await attempt(document.querySelector("main"), async () => {
    byId("unloaded").hidden = false; // It shows only if the view's files do not come.
    const view = await VIEWS[name]();
    byId("unloaded").hidden = true;
    await view.open(model);
  });
}

addEventListener("hashchange", route);
route().then(() => anticipatePlotly(document.querySelector("nav a[href$=far-field]")));
