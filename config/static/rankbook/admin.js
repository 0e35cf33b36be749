"use strict";

// A live page does not redraw itself under a selection, a pressed button or the keyboard's focus.
function mayRefresh() {
  const busy = document.querySelector("#live :active, #live :focus-visible");
  return !document.hidden && getSelection().isCollapsed && !busy;
}

// The server acts once anyway. This keeps the first reply on the screen, which matters for a key shown only once.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post" || !form.closest(".rankbook")) return;
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
});
addEventListener("pageshow", () => document.querySelectorAll(".rankbook form").forEach((form) => (form.ariaBusy = null)));

// Old figures must not pass for live ones.
document.addEventListener("htmx:afterRequest", (event) => {
  document.querySelector(".rankbook")?.classList.toggle("cut-off", !event.detail.successful);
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
