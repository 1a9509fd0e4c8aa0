// Saves files. The server makes a card's pictures (saving.py), and its numbers come with it.
function saveAs(name, href) {
  Object.assign(document.createElement("a"), { href, download: name }).click()
}

function saveNumbers(card, csv) {
  const words = `${card.querySelector("h3").textContent} ${card.dataset.about}`.toLowerCase().match(/[\p{L}\p{N}]+/gu)
  saveAs(`${words.join("-").slice(0, 80)}.csv`, URL.createObjectURL(new Blob([csv], { type: "text/csv" })))
}

// Any tap but one on a menu's own name closes it.
function closeMenus({ target }) {
  for (const menu of all(".dv .tools[open]")) if (target !== menu.firstChild) menu.open = false
}
