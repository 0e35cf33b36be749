// Says that a file is too large before it is sent. The server would cut the upload off, which a browser cannot explain.
document.addEventListener("change", ({ target: input }) => {
  if (!input.dataset.maxBytes) return;
  const tooLarge = input.files[0]?.size > Number(input.dataset.maxBytes);
  input.setCustomValidity(tooLarge ? input.dataset.tooLarge : "");
  input.reportValidity();
});
