// Drags: a lasso on a scatter, and paint on the pad.
let painting = [] // the pad's cells under the stroke that is being made

// Calls `moved` with each point of a drag, as shares of a box, and `ended` with whether the finger was lifted.
function drag(down, box, moved, ended) {
  const over = new AbortController()
  const listen = (type, listener) => addEventListener(type, (event) => event.pointerId === down.pointerId && listener(event), { signal: over.signal, capture: true })
  const move = ({ clientX, clientY }) => {
    const { x, y, width, height } = box.getBoundingClientRect()
    moved([(clientX - x) / width, (clientY - y) / height])
  }
  listen("pointermove", move)
  for (const type of ["pointerup", "pointercancel"]) listen(type, () => (over.abort(), ended(type === "pointerup")))
  hold(box)
  move(down)
}

const apart = ([x0, y0], [x1, y1]) => Math.hypot(x1 - x0, y1 - y0)

function lasso(down, area) {
  const points = [] // in thousandths
  const pointed = down.pointerType === "mouse" ? hoveredImage : null // plotly forgets it at a press
  const line = area.querySelector("svg").appendChild(document.createElementNS("http://www.w3.org/2000/svg", "polyline"))
  line.classList.add("trace")
  const moved = (shares) => {
    const point = shares.map((share) => Math.round(1000 * Math.min(Math.max(share, 0), 1)))
    if (!points.length || apart(point, points.at(-1)) > 30) points.push(point)
    line.setAttribute("points", points.join(" "))
  }
  drag(down, area, moved, (lifted) => {
    line.remove()
    const length = points.slice(1).reduce((sum, point, place) => sum + apart(point, points[place]), 0)
    if (!lifted || apart(points[0], points.at(-1)) > 0.7 * length) return // a swipe encloses nothing
    const every = Math.ceil(points.length / 100)
    const [left, top, right, bottom] = area.dataset.zoom.split(",").map(Number)
    const unzoomed = ([x, y]) => [left + (x * (right - left)) / 1000, top + (y * (bottom - top)) / 1000].map(Math.round)
    if (points.length === 1 && pointed !== null) return choosePoint(pointed)
    awaited = area.dataset.lasso
    report([[area.dataset.lasso, `${points.filter((_, place) => place % every === 0).map(unzoomed)}`], ["point", ""]])
  })
}

// The address has a letter for each of the pad's cells: see analysis/drawing.py.
const brush = () => (query().get("brush") === "0" ? "0" : "g")

function paint(cells) {
  const every = [...cells[0].parentElement.children]
  tap(() => {
    const now = query().get("pad") ?? ""
    change([["pad", every.map((cell, place) => (cells.includes(cell) ? brush() : (now[place] ?? "."))).join("")]])
  })
  showPad()
}

function showPad() {
  const letters = query().get("pad") ?? ""
  all(".dv .pad > *").forEach((cell, place) => (cell.dataset.shade = painting.includes(cell) ? brush() : (letters[place] ?? ".")))
}

function paintStroke(down, pad) {
  const across = Number(pad.style.getPropertyValue("--across"))
  const rows = pad.children.length / across
  let last
  const moved = (point) => {
    for (let step = 0; step <= 32; step++) {
      const [x, y] = point.map((end, axis) => end + ((last ?? point)[axis] - end) * (step / 32))
      if (x >= 0 && x < 1 && y >= 0 && y < 1) painting.push(pad.children[Math.floor(y * rows) * across + Math.floor(x * across)])
    }
    last = point
    showPad()
  }
  drag(down, pad, moved, () => paint(painting.splice(0)))
}

function onPointerDown(down) {
  if (down.button || !down.isPrimary) return
  const [area, pad, canvas] = ["[data-lasso]", ".pad", ".st-key-pen, [data-ink]"].map((selector) => down.target.closest(selector))
  if (area && plotlyDrags()) pressOnPlotly(down, area)
  else if (area) lasso(down, area)
  else if (pad) paintStroke(down, pad)
  else if (canvas) penStroke(down)
}
