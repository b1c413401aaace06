// Keeps the API key for as long as the tab is open, and asks for it.

const STORED_AS = "lightloom-api-key";
let asking = null;

export const storedKey = () => sessionStorage.getItem(STORED_AS);

/** Resolves when the dialog closes. Requests that are refused together share one dialog. */
export function askForKey() {
  asking ??= new Promise((resolve) => {
    const dialog = document.getElementById("key-dialog");
    const input = dialog.querySelector("input");
    document.getElementById("key-refused").hidden = storedKey() === null;
    input.value = "";
    dialog.onsubmit = () => sessionStorage.setItem(STORED_AS, input.value.trim());
    dialog.onclose = () => {
      asking = null;
      resolve();
    };
    dialog.showModal();
  });
  return asking;
}
