// Shows the chosen pack's variants, and asks the server what the form would start.
const form = document.getElementById("new-run");
const plan = document.getElementById("plan");
const PRIVATE = ["server_url", "server_key", "once"]; // never in an address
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
  const pairs = [...new FormData(form)].filter(([name, value]) => value && !PRIVATE.includes(name));
  const query = new URLSearchParams(pairs);
  const turn = ++latest;
  history.replaceState(null, "", `/config?${query}`);
  const html = await (await fetch(`/config/plan?${query}`)).text();
  if (turn !== latest || html === shown) return;
  plan.innerHTML = shown = html;
  arrange();
}

let typing;
form.addEventListener("input", (event) => {
  if (PRIVATE.includes(event.target.name)) return;
  clearTimeout(typing);
  typing = setTimeout(update, event.inputType ? 250 : 0);
});
addEventListener("pageshow", () => (location.search ? update() : arrange())); // going back restores the fields
