// Shows at once how the table is understood with the form's choices.
const form = document.getElementById("table");
let latest = 0;

form.addEventListener("change", async (event) => {
  if (event.target.name === "name") return;
  const address = `/tables?${new URLSearchParams(new FormData(form))}`;
  const turn = ++latest;
  const page = new DOMParser().parseFromString(await (await fetch(address)).text(), "text/html");
  if (turn !== latest) return;
  // A field's error stands beside it, and the columns' names depend on the header, so these need the whole form.
  const headings = (root) => [...root.querySelectorAll("[name=heading]")].map((input) => input.value).join("\n");
  const hasError = page.querySelector(".field-error") || form.querySelector(".field-error");
  if (hasError || event.target.name === "header" || headings(page) !== headings(form)) return location.assign(address);
  for (const option of form.querySelectorAll("[id^=guessed-]")) option.textContent = page.getElementById(option.id).textContent;
  for (const input of form.querySelectorAll("[id^=guess-]")) input.value = page.getElementById(input.id).value;
  const buttons = (root) => root.querySelectorAll("#go-on button");
  buttons(page).forEach(({ hidden, className }, n) => Object.assign(buttons(form)[n], { hidden, className }));
  history.replaceState(null, "", address);
  document.getElementById("understood").innerHTML = page.getElementById("understood").innerHTML;
});
