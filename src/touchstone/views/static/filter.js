// Filters an exported file's answers by the address's query, as views/answer_sheet.py does on the server.
const filters = document.querySelector("#answers .filters");
const everyOf = (root, selector) => [...root.querySelectorAll(selector)];
const folded = (text) => text.toUpperCase().toLowerCase();

// The list of groups holds only the one whose figure was followed, under that figure's title.
function offerGroup(group) {
  const list = filters.elements.group;
  const figure = everyOf(document, "[data-group]").find(({ dataset }) => dataset.group === group);
  list.replaceChildren(list.options[0], ...(group ? [new Option(figure?.title ?? group, group)] : []));
  list.closest("label").hidden = !group;
}

function applyFilter() {
  const query = new URLSearchParams(location.search);
  const wanted = (name, value) => !query.get(name) || query.get(name) === value;
  const show = query.get("show") || "all";
  const group = query.get("group");
  const sought = folded(query.get("q")?.trim() ?? "");
  const holds = (root, selector) => !sought || everyOf(root, selector).some((e) => folded(e.textContent).includes(sought));
  const matrix = document.querySelector("#answers .matrix");
  const kept = everyOf(matrix, ".heads .at").map(({ dataset }) => wanted("model", dataset.model) && wanted("variant", dataset.variant));
  matrix.style.setProperty("--n", kept.filter(Boolean).length);
  for (const n of [2, 4, 8]) matrix.classList.toggle(`over-${n}`, kept.filter(Boolean).length > n);
  for (const row of everyOf(matrix, ".row")) everyOf(row, ".at").forEach((cell, n) => (cell.hidden = !kept[n]));

  const counts = {};
  for (const category of everyOf(matrix, ".category")) {
    for (const entry of everyOf(category, ".entry")) {
      const inPrompt = holds(entry, ".what > :not(.tag), .task .searched");
      const outcomes = new Set();
      everyOf(entry, "article").forEach((article, n) => {
        const listed = kept[n] && wanted("category", category.dataset.category);
        const repeats = everyOf(article, ".answer[data-outcomes]");
        const answers = repeats.filter(({ dataset }) => wanted("cause", dataset.cause) && wanted("rows", dataset.rows) && (!group || dataset.groups.split(" ").includes(group)));
        for (const answer of repeats) answer.hidden = answers.length > 0 && !answers.includes(answer);
        const found = answers.filter((answer) => listed && (inPrompt || holds(answer, ".searched")));
        const own = found.flatMap((answer) => answer.dataset.outcomes.split(" "));
        own.forEach((outcome) => outcomes.add(outcome));
        article.hidden = !kept[n];
        article.classList.toggle("unwanted", !own.includes(show));
      });
      for (const outcome of outcomes) counts[outcome] = (counts[outcome] ?? 0) + 1;
      entry.hidden = !outcomes.has(show);
    }
    category.hidden = !category.querySelector(".entry:not([hidden])");
  }
  matrix.querySelector(".no-match").hidden = show in counts;
  offerGroup(group);
  for (const field of everyOf(filters, "[name]")) field.value = query.get(field.name) ?? "";
  for (const link of everyOf(filters, "[data-show]")) {
    link.ariaCurrent = link.dataset.show === show ? "true" : null;
    link.lastElementChild.textContent = counts[link.dataset.show] ?? 0;
  }
}

function setFilter(entries, hash) {
  history.pushState(null, "", `?${new URLSearchParams(entries.filter(([, value]) => value))}${hash}`);
  applyFilter();
}

if (filters) {
  filters.hidden = false;
  filters.addEventListener("submit", (event) => {
    event.preventDefault();
    setFilter([...new FormData(filters)], "#answers");
  });
  filters.addEventListener("click", (event) => {
    const link = event.target.closest("[data-show]");
    if (!link) return;
    event.preventDefault();
    filters.elements.show.value = link.dataset.show;
    filters.requestSubmit();
  });
  // A link may point at an answer that the filter hides.
  addEventListener("sought", ({ target }) => target.closest("[hidden]") && setFilter([], location.hash));
  addEventListener("popstate", applyFilter);
  if (location.search) applyFilter();
}
