// Makes one element look like another while touching as little as it can, so that focus, selection and scroll stay.

const kept = new Set(["open", "hidden"]); // Set in the browser, never changed by the server.

export function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.hasAttribute("data-client") || (old.tagName === "SELECT" && old === document.activeElement)) return;
  if (old.tagName === "IMG" && old.src !== fresh.src) old.hidden = false;
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !kept.has(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value && !kept.has(name)) old.setAttribute(name, value);
  }
  morphChildren(old, fresh);
}

function morphChildren(parent, fresh) {
  const spare = [...parent.childNodes];
  const wanted = [...fresh.childNodes].map((child) => {
    const place = spare.findIndex((old) => old.nodeName === child.nodeName && old.id === child.id);
    if (place < 0) return child;
    const [old] = spare.splice(place, 1);
    morph(old, child);
    return old;
  });
  spare.forEach((old) => old.remove());

  // Moving an element takes its focus away, so the others move round the one that has it.
  let next = null;
  for (const child of wanted.reverse()) {
    const inPlace = child.parentNode === parent && child.nextSibling === next;
    if (!inPlace && !child.contains(document.activeElement)) parent.insertBefore(child, next);
    next = child;
  }
}
