// A canvas's strokes. streamlit-drawable-canvas is the surface under the pen, and draws the stroke that is being made.
// It tells only the server, 200 ms late, and cannot be changed without being replaced. So finished strokes are kept
// here, and drawn on a sheet beneath it: they outlast a reload, Undo is instant, and what is sent is what is seen.
let penDown = false

const sheet = () => document.querySelector("[data-ink]")
const toolbar = () => all(".st-key-pen *").find((host) => host.shadowRoot)?.shadowRoot.querySelector(".dc-toolbar")
const allInk = () => recall("sessionStorage", "ink") ?? {}
const liveInk = () => ({ [setup.liveCanvas]: allInk()[setup.liveCanvas] }) // any other goes only with an action

function editInk(edit) {
  const name = sheet().dataset.ink
  const family = (key) => key.split(" ")[0] // a room's next turn takes the place of its last
  const others = Object.entries(allInk()).filter(([key]) => family(key) !== family(name))
  remember("sessionStorage", "ink", { ...Object.fromEntries(others), [name]: edit(allInk()[name] ?? []) })
  showInk()
  tap(() => {})
}

// The surface's own buttons are out of sight, and must be out of the keyboard's reach too.
function hideToolbar() {
  toolbar()?.style.setProperty("visibility", "hidden")
}

function showInk() {
  hideToolbar()
  const strokes = allInk()[sheet()?.dataset.ink] ?? []
  sheet()?.firstChild.setAttribute("d", strokes.map((points) => `M${points.join(" ")}h0`).join(""))
}

function penStroke(down) {
  const [points, side] = [[], sheet().viewBox.baseVal.width]
  const moved = (shares) => {
    const point = shares.map((share) => Math.round(share * side))
    if (points.length && apart(point, points.at(-1)) < 2) return
    points.push(point)
    followPen([...(allInk()[sheet().dataset.ink] ?? []), points])
  }
  penDown = true
  drag(down, sheet(), moved, () => {
    penDown = false
    if (sheet()) editInk((strokes) => [...strokes, points])
    setTimeout(wipeSurface, 30)
  })
}

function wipeSurface() {
  const undo = toolbar()?.querySelector("[title=Undo]")
  if (penDown || !undo || undo.disabled) return
  undo.click()
  setTimeout(wipeSurface, 30)
}
