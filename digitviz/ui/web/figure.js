// Puts one figure's HTML in its place. page.js does the rest, for all figures at once.
export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".dv") ?? parentElement.appendChild(document.createElement("div"))
  const html = new TextDecoder().decode(data)
  root.className = "dv"
  root.report = (changes) => setTriggerValue("set", changes)
  if (root.html === html) return
  const controls = () => [...root.querySelectorAll("button, a")]
  const focused = controls().indexOf(document.activeElement)
  root.innerHTML = root.html = html
  controls()[focused]?.focus({ preventScroll: true })
  document.dispatchEvent(new Event("digitviz:drawn"))
}
