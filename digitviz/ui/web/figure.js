// Hands one figure's HTML to draw.js, which may not have loaded yet.
export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".dv") ?? parentElement.appendChild(document.createElement("div"))
  root.className = "dv"
  root.wanted = new TextDecoder().decode(data)
  root.dispatchEvent(new Event("digitviz:figure", { bubbles: true }))
}
