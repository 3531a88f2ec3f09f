// Shows the chosen pack's variants, and asks the server what the form would start.
const form = document.getElementById("new-run");
const plan = document.getElementById("plan");
let latest = 0;
let shown = "";

function arrange() {
  for (const variants of form.querySelectorAll("[data-pack]")) {
    variants.hidden = variants.disabled = variants.dataset.pack !== form.elements.pack_path.value;
  }
  document.getElementById("picked").disabled = Boolean(form.elements.config_path?.value);
  for (const button of plan.querySelectorAll("[data-needs-plan]")) button.disabled = true;
}

async function update() {
  arrange();
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  const turn = ++latest;
  history.replaceState(null, "", `?${query}`);
  const html = await (await fetch(`/config/plan?${query}`)).text();
  if (turn !== latest || html === shown) return;
  plan.innerHTML = shown = html;
  arrange();
}

let typing;
form.addEventListener("input", (event) => {
  clearTimeout(typing);
  typing = setTimeout(update, event.inputType ? 250 : 0);
});
addEventListener("pageshow", () => (location.search ? update() : arrange())); // going back restores the fields
