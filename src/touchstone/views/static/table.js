// Shows at once how the table is understood with the form's choices.
const form = document.getElementById("table");
let latest = 0;

form.addEventListener("change", async (event) => {
  if (event.target.name === "name") return;
  const address = `/tables?${new URLSearchParams(new FormData(form))}`;
  const turn = ++latest;
  const page = new DOMParser().parseFromString(await (await fetch(address)).text(), "text/html");
  if (turn !== latest) return;
  // A field's error stands beside it, so then the whole form is needed.
  if (page.querySelector(".field-error") || form.querySelector(".field-error")) return location.assign(address);
  history.replaceState(null, "", address);
  document.getElementById("understood").innerHTML = page.getElementById("understood").innerHTML;
});
