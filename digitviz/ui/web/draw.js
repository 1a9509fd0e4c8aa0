// Puts figures on the screen. Only what differs is changed, so focus, typing and open folds survive a redraw.
const GRID_ITEM = ":is(button, a)"
const touched = new Set() // controls whose new value the server has not yet drawn
let editing = null // the one that is being typed in or dragged
let finger = null // what was last tapped, and where it stood
let turning = false // to another page or view, where nothing of this one will stand
let awaited = null // the key or action whose result should come into view

const scroller = () => document.querySelector(".stMain")

function morph(old, wanted) {
  const sameKind = old.nodeName === wanted.nodeName && old.dataset?.key === wanted.dataset?.key
  if (!sameKind || old.nodeType !== Node.ELEMENT_NODE) return old.isEqualNode(wanted) || old.replaceWith(wanted)
  if (old.isEqualNode(wanted)) return
  for (const name of old.getAttributeNames()) if (name !== "open" && !wanted.hasAttribute(name)) old.removeAttribute(name)
  for (const { name, value } of wanted.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value)
  if (!old.matches("live-scatter")) morphChildren(old, wanted) // plotly draws what is inside that
}

function morphChildren(old, wanted) {
  const [olds, news] = [[...old.childNodes], [...wanted.childNodes]]
  news.forEach((child, place) => (olds[place] ? morph(olds[place], child) : old.append(child)))
  for (const extra of olds.slice(news.length)) extra.remove()
}

function draw(root) {
  const wanted = root.live && root.live.insteadOf === root.wanted ? root.live.markup : root.wanted // see pen.js
  if (wanted === root.drawn) return
  root.drawn = wanted
  const template = Object.assign(document.createElement("template"), { innerHTML: wanted })
  const said = template.content.querySelector("data")
  if (said) hear(JSON.parse(said.value))
  else {
    const height = root.offsetHeight
    morphChildren(root, template.content)
    // A sentence that grows shorter keeps its room, or the controls under it would move up.
    root.style.minHeight = root.querySelector(":scope > .lead:only-child") && finger ? `${height}px` : ""
    document.dispatchEvent(new Event("digitviz:drawn"))
  }
  afterDrawing()
}

function afterDrawing() {
  if (settled()) touched.clear()
  if (settled()) turning = false
  if (settled()) endLiveFigure()
  for (const control of all(".dv [data-key]")) if (control !== editing && !touched.has(control)) showValue(control)
  for (const slider of all(".dv [data-options]")) labelSlider(slider)
  for (const link of all(".dv a.onward")) link.setAttribute("href", destination(link).href.slice(location.origin.length))
  showFocus()
  markChosen()
  showInk()
  showPad()
  showPlay()
  showStage()
  showBallot()
  showScatter()
  keepUnderFinger()
  if (settled()) reveal()
  playOn()
}

function showValue(control) {
  const { value, options } = control.dataset
  if (control.type === "checkbox") control.checked = value === "1"
  else if (options) control.value = JSON.parse(options).indexOf(value)
  else if (control.value !== value) control.value = value
}

function valueOf(control) {
  if (control.type === "checkbox") return control.checked ? "1" : "0"
  return control.dataset.options ? JSON.parse(control.dataset.options)[control.value] : control.value.trim()
}

function labelSlider(slider) {
  const text = valueOf(slider).replace("-", "−")
  slider.setAttribute("aria-valuetext", text)
  slider.previousElementSibling.textContent = text
}

// The buttons that lead to a card are marked, and each grid is one stop for the Tab key.
function markChosen() {
  const chosen = new Set(all("[data-current]").map((card) => card.dataset.current))
  for (const button of all("[data-set]")) {
    if (chosen.has(button.dataset.set)) button.setAttribute("aria-current", "true")
    else button.removeAttribute("aria-current")
  }
  for (const grid of all(".dv [role=group]")) {
    const items = all(GRID_ITEM, grid)
    const stop = items.find((item) => item === document.activeElement) ?? grid.querySelector("[aria-current]") ?? items[0]
    for (const item of items) item.tabIndex = item === stop ? 0 : -1
  }
}

const offsetOf = (element) => element.getBoundingClientRect().top

function startAtTop() {
  turning = true
  finger = null
  scroller().scrollTo(0, 0)
}

// If something above the finger changes size, the page scrolls by as much.
function keepUnderFinger() {
  if (!finger?.element.isConnected || !finger.element.getClientRects().length) return
  const moved = offsetOf(finger.element) - finger.top
  if (Math.abs(moved) >= 1) scroller().scrollTop += moved
}

// The page never grows so short that it has to scroll back.
function onScroll({ target }) {
  if (target !== scroller()) return
  if (finger) finger.top = offsetOf(finger.element)
  target.querySelector(".stMainBlockContainer").style.minHeight = `calc(100% + ${Math.floor(target.scrollTop)}px)`
}

function reveal() {
  const result = awaited && all("[data-answers]").find((each) => each.dataset.answers.split(" ").some((name) => name === awaited || name === "*"))
  if (!result || (focusName() && result.querySelector(".job"))) return
  awaited = null
  if (focusName()) return focusOn(result)
  const { top, height } = result.getBoundingClientRect()
  if (top > innerHeight - Math.min(height, 220) || top + height / 2 < 0) {
    finger = null
    result.scrollIntoView({ behavior: "smooth", block: height > 0.7 * innerHeight || top < 0 ? "start" : "nearest" })
  }
}

// A message at the foot of the screen, until the next tap.
function say(words) {
  document.querySelector(".toast").textContent = words
}
