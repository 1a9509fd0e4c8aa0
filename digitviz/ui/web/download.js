// Saves files. The server makes a card's pictures (saving.py), and its numbers come with it.
function saveAs(name, href) {
  Object.assign(document.createElement("a"), { href, download: name }).click()
}

function saveNumbers(card, csv) {
  const words = `${card.querySelector("h3").textContent} ${card.dataset.about}`.toLowerCase().match(/[\p{L}\p{N}]+/gu)
  saveAs(`${words.join("-").slice(0, 80)}.csv`, URL.createObjectURL(new Blob([csv], { type: "text/csv" })))
}

// Escape closes a menu, and so does any tap but one on its own name, which takes back the keyboard's focus.
function closeMenus({ type, key, target }) {
  for (const menu of all(".dv .tools[open]")) {
    if (type === "click" ? target === menu.firstChild : key !== "Escape") continue
    if (menu.contains(target)) menu.firstChild.focus({ preventScroll: true })
    menu.open = false
  }
}
