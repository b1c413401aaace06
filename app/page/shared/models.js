// The menu of models that heads a view.
import { listAll } from "./api.js";
import { setOptions } from "./dom.js";
import { showWarnings } from "./messages.js";

/** Fills the menu with a family's models, chooses the wanted one, and returns their cards. */
export async function offerModels(menu, family, wanted) {
  const cards = (await listAll("/v1/models")).filter((card) => card.problem.family === family);
  const options = cards.map(({ id }) => [id, id]);
  setOptions(menu, options, wanted);
  const missing = `There is no ${family} model ${wanted}, so this shows ${menu.value}.`;
  showWarnings(menu.closest(".card"), wanted && wanted !== menu.value ? [missing] : []);
  return cards;
}
