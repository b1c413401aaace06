// The buttons at the end of a table's row.
import { Refusal, download, remove } from "../shared/api.js";
import { element } from "../shared/dom.js";
import { attempt } from "../shared/messages.js";

export const actions = (...buttons) => element("span", { className: "actions" }, buttons);

/** A refusal shows in the card that holds the button. */
export function action(text, work, className = "link") {
  const button = element("button", { className }, text);
  button.onclick = () => attempt(button.closest(".card"), work);
  return button;
}

export const downloadAction = (text, path) => action(text, () => download(path));

/** Asks first, and asks again if the service says that something depends on it. */
export function deleteAction(name, path, onDeleted) {
  async function work() {
    if (!confirm(`Delete ${name}?`)) return;
    try {
      await remove(path);
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 409)) throw error;
      if (!confirm(`${error.message}\n\nDelete it all the same?`)) return;
      await remove(`${path}?force=true`);
    }
    await onDeleted();
  }
  return action("Delete", work, "link danger");
}
