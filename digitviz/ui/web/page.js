// Reports clicks, taps and drags on any figure to Python, and lets the arrow keys walk through grids.
const all = (selector, within = document) => [...within.querySelectorAll(selector)]
const GRID_ITEM = ".dv [role=group] :is(button, a)"
let awaited = null // the choice whose card should come into view once it is drawn, such as "unit=20"

function afterDrawing() {
  const cards = new Map(all("[data-current]").map((card) => [card.dataset.current, card]))
  for (const button of all("[data-set]")) {
    button.ariaCurrent = cards.has(button.dataset.set.split("&")[0]) ? "true" : null
  }
  for (const grid of all(".dv [role=group]")) {
    const items = all("button, a", grid) // one stop for the Tab key in each grid
    const stop = items.find((item) => item === document.activeElement) ?? items.find((item) => item.ariaCurrent)
    for (const item of items) item.tabIndex = item === (stop ?? items[0]) ? 0 : -1
  }
  const card = cards.get(awaited)
  if (!card) return
  awaited = null
  const { top, height } = card.getBoundingClientRect()
  const block = top < 0 || height > innerHeight ? "start" : "end"
  if (top > innerHeight - 220 || top + height / 2 < 0) card.scrollIntoView({ behavior: "smooth", block })
}

function goTo(link) {
  awaited = link.search.split("&").at(-1)
  history.pushState(null, "", link.href)
  dispatchEvent(new PopStateEvent("popstate")) // Streamlit then changes page without loading itself again
  document.querySelector(".stMain")?.scrollTo(0, 0)
}

function onClick(event) {
  const target = event.target.closest(".dv :is(button, a)")
  if (!target) return
  const { set, page, png, csv } = target.dataset
  const surface = target.closest("[data-trace]")
  if (surface && event.detail === 0) {
    const { x, y, width, height } = target.getBoundingClientRect() // pressed by keyboard
    reportTrace(surface, [place(surface, x + width / 2, y + height / 2)])
  } else if (set !== undefined) {
    awaited = set.split("&")[0]
    target.closest(".dv").report(set)
    afterDrawing()
  } else if (page !== undefined && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault()
    goTo(target)
  } else if (png !== undefined) savePicture(target.closest(".card"))
  else if (csv !== undefined) saveNumbers(target.closest(".card"), csv)
}

function onKey(event) {
  const [across, down] = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key] ?? []
  if (across === undefined || !event.target.matches(GRID_ITEM)) return
  event.preventDefault()
  const items = all("button, a", event.target.closest("[role=group]"))
  const from = event.target.getBoundingClientRect()
  const distance = (item) => {
    const { x, y } = item.getBoundingClientRect()
    return (y - from.y) * down > 2 ? Math.abs(y - from.y) * 100 + Math.abs(x - from.x) : Infinity
  }
  const nearest = () => items.reduce((best, item) => (distance(item) < distance(best) ? item : best), event.target)
  const next = across ? items[items.indexOf(event.target) + across] : nearest()
  next?.focus()
}

// A point in thousandths of a surface.
function place(surface, clientX, clientY) {
  const { x, y, width, height } = surface.getBoundingClientRect()
  return [(clientX - x) / width, (clientY - y) / height].map((share) => Math.round(1000 * Math.min(Math.max(share, 0), 1)))
}

function reportTrace(surface, points) {
  const every = Math.ceil(points.length / 100)
  surface.closest(".dv").report(`trace=${points.filter((_, index) => index % every === 0 || index === points.length - 1)}`)
}

function onPointerDown(down) {
  const surface = down.target.closest("[data-trace]")
  if (!surface || down.button) return
  const points = [place(surface, down.clientX, down.clientY)]
  const line = surface.querySelector("svg").appendChild(document.createElementNS("http://www.w3.org/2000/svg", "polyline"))
  line.classList.add("trace")
  surface.setPointerCapture(down.pointerId)
  surface.onpointermove = ({ clientX, clientY }) => {
    const point = place(surface, clientX, clientY)
    if (Math.hypot(point[0] - points.at(-1)[0], point[1] - points.at(-1)[1]) > 20) points.push(point)
    line.setAttribute("points", points.join(" "))
  }
  surface.onpointerup = surface.onpointercancel = ({ type }) => {
    surface.onpointermove = surface.onpointerup = surface.onpointercancel = null
    line.remove()
    awaited = "pick="
    if (type === "pointerup") reportTrace(surface, points)
  }
}

export default function ({ data }) {
  if (document.getElementById("digitviz-styles")) return
  const styles = Object.assign(document.createElement("style"), { id: "digitviz-styles" })
  styles.textContent = new TextDecoder().decode(data)
  document.head.append(styles)
  document.addEventListener("digitviz:drawn", afterDrawing)
  document.addEventListener("click", onClick)
  document.addEventListener("keydown", onKey)
  document.addEventListener("pointerdown", onPointerDown)
  afterDrawing()
}
