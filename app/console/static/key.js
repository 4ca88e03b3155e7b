// The API key, which the browser keeps until the tab is closed.

import { tags } from "./dom.js";

const { article, button, code, dialog, form, h2, input, label, p } = tags;

const ENTRY = "termsift-key";

let asking = null;

export const storedKey = () => sessionStorage.getItem(ENTRY);

/** Resolves once a key has been entered. Calls that are refused together share one prompt. */
export function askForKey() {
  asking ??= new Promise(prompt).finally(() => (asking = null));
  return asking;
}

function prompt(done) {
  const field = input({ type: "password", required: true, autocomplete: "off", pattern: "[ -~]+" });
  const refusal = "That key is unknown, revoked, or only allowed to score.";
  const box = dialog(
    { onclose, "aria-label": "API key needed" },
    article(
      h2("This server needs a key"),
      p("Enter an admin key. ", code("termsift keys create"), " makes one."),
      storedKey() && p({ class: "notice error", role: "alert" }, refusal),
      form({ onsubmit }, label("API key", field), button("Continue")),
    ),
  );
  document.body.append(box);
  box.showModal();

  function onsubmit(event) {
    event.preventDefault();
    sessionStorage.setItem(ENTRY, field.value.trim());
    box.remove();
    done();
  }

  function onclose() {
    box.showModal(); // Nothing works without a key.
  }
}
