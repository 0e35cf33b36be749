"use strict";

// A live page does not refresh while text is selected, a button is pressed or the keyboard's focus is in it.
function mayRefresh() {
  const busy = document.querySelector("#live :active, #live :focus-visible");
  return !document.hidden && getSelection().isCollapsed && !busy;
}

// Ignore a second click. The server would act only once, but its second reply would hide a key that is shown only once.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post" || !form.closest(".rankbook")) return;
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
});
addEventListener("pageshow", () => document.querySelectorAll(".rankbook form").forEach((form) => (form.ariaBusy = null)));

// Show a warning when a refresh fails, so that old figures are not taken for live ones.
document.addEventListener("htmx:afterRequest", (event) => {
  document.querySelector(".rankbook")?.classList.toggle("offline", !event.detail.successful);
});

document.addEventListener("click", (event) => {
  const pressed = (name) => event.target.closest(`[data-${name}]`);
  if (pressed("tick-all")) {
    event.target.form.querySelectorAll("tbody [type=checkbox]").forEach((box) => (box.checked = event.target.checked));
  }
  if (pressed("remove-tier")) {
    const row = event.target.closest("tr");
    row.querySelectorAll("input").forEach((input) => (input.value = ""));
    row.hidden = true;
  }
  if (pressed("add-tier")) {
    const total = document.getElementById("id_tiers-TOTAL_FORMS");
    const rows = document.getElementById("tier-rows");
    const blank = document.getElementById("tier-row").innerHTML;
    rows.insertAdjacentHTML("beforeend", blank.replaceAll("__prefix__", total.value++));
    rows.lastElementChild.querySelector("input").focus();
  }
});

// A cohort's list opens at the player's own row.
document.addEventListener("htmx:load", (event) => {
  const row = event.target.querySelector("#cohort [aria-current]");
  const list = row?.closest(".scroll");
  if (list) list.scrollTop = row.offsetTop - list.clientHeight / 2;
});

document.addEventListener("change", (event) => {
  const input = event.target;
  if (!input.matches(".rankbook [type=file]")) return;
  // Unfold's own listener would write the file's name into the form's first text field.
  event.stopPropagation();
  // Say that a file is too large before it is sent. The server would cut the upload off, which a browser cannot explain.
  const tooLarge = input.files[0]?.size > Number(input.dataset.maxBytes);
  input.setCustomValidity(tooLarge ? input.dataset.tooLarge : "");
  input.reportValidity();
}, { capture: true });

// A browser refuses, without a word, to send a form with an invalid field that is hidden. So a hidden field is not sent.
for (const name of ["change", "click"]) {
  document.addEventListener(name, ({ target }) => {
    const fields = target.closest("form")?.querySelectorAll("[data-kinds] :is(input, textarea)");
    fields?.forEach((field) => (field.disabled = !field.checkVisibility()));
  });
}

// Make the reply to a POST an ordinary entry of the history, so that Back and Reload never ask to send the form again.
history.replaceState(history.state, "", location.href);
