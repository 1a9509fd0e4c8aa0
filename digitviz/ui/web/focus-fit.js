// Finds the layout in which the focused card's picture is largest. Each kind of picture takes its size from --fit.
const PLACES = { under: 1, beside: 0.95 } // where the card stands, and what a picture is worth there
const SPARED = { nothing: 1, notes: 0.8, sentence: 0.5 } // what is left out to make room, and likewise
const roomy = matchMedia("(min-width: 701px) and (min-height: 481px)") // as in focus-cards.css
const stageSize = new ResizeObserver(() => showFocus())

let fitted = {} // what the last fit was made for
let tappedPart = null // the part of the screen that was last tapped or typed in
let pointerIsDown = false

const stage = () => document.querySelector(".stMainBlockContainer")
const isHeld = () => Boolean(playing || (finger && tappedPart))
const spills = (box) => box.scrollHeight > box.clientHeight + 1 || box.scrollWidth > box.clientWidth + 1
const overflows = (card) => spills(card) || spills(stage())

function arrange({ place, spared, size }) {
  Object.assign(html.dataset, { place, spared })
  html.style.setProperty("--fit", `${size}px`)
}

// A binary search for the largest picture that fits, if one of the least size does.
function largest(card, layout, least) {
  const fits = (size) => (arrange({ ...layout, size }), !overflows(card))
  let [low, high] = [Math.ceil(least), innerHeight]
  if (low > high || !fits(low)) return null
  while (high - low > 4) {
    const middle = Math.round((low + high) / 2)
    if (fits(middle)) low = middle
    else high = middle
  }
  return low
}

// Each layout is only searched if it can beat the best so far.
function bestLayout(card, places) {
  let best = null
  for (const spared in SPARED) {
    for (const place of places) {
      const worth = PLACES[place] * SPARED[spared]
      const size = largest(card, { place, spared }, Math.max((best?.score ?? 0) / worth, innerHeight / 8))
      if (size) best = { place, spared, size, score: size * worth }
    }
  }
  return best
}

function fitFocus(card) {
  if (!card || !roomy.matches) return forgetFit()
  stageSize.observe(stage())
  const scene = [focused.name, location.pathname, query().get("net"), query().get("step"), stage().offsetWidth, stage().offsetHeight].join()
  const pieces = all(".tile, .pixels, .bars > *", card).length
  const words = all("[data-part]:not([data-part=wrapper])").map((part) => part.textContent).join()
  const isNew = scene !== fitted.scene
  const isSame = words === fitted.words && pieces === fitted.pieces
  if (!isNew && (isSame || !settled() || pointerIsDown)) return

  // Under a finger the card keeps its place, and if it can, its size.
  const held = !isNew && isHeld()
  if (held && pieces === fitted.pieces && !overflows(card)) return
  if (!held) freeSentences()
  const hasCanvas = document.querySelector("[data-part=canvas]")
  const hasColumn = document.querySelector("[data-part=sentence], [data-part=remark], [data-part=controls] .controls > :nth-child(3)")
  const places = hasCanvas ? ["beside"] : hasColumn ? Object.keys(PLACES) : ["under"]
  const scrolling = { place: places.at(-1), spared: "nothing", size: innerHeight / 3 }
  arrange((held && bestLayout(card, [html.dataset.place])) || bestLayout(card, places) || scrolling)
  fitted = { scene, pieces, words }
}

// See draw(), which lets a sentence keep the room that it once had.
function freeSentences() {
  for (const root of all(".stMain .dv[style]")) root.style.minHeight = ""
}

function forgetFit() {
  if (!fitted.scene) return
  fitted = {}
  delete html.dataset.place
  delete html.dataset.spared
  html.style.removeProperty("--fit")
  freeSentences()
}

function installFit() {
  const notePart = ({ target }) => (tappedPart = target.closest("[data-part=card], [data-part=controls], [data-part=canvas], [data-part=job]")?.dataset.part)
  for (const type of ["pointerdown", "click", "keydown", "change"]) addEventListener(type, notePart, true)
  addEventListener("pointerdown", ({ target }) => (pointerIsDown = !target.matches("select")), true) // a menu swallows the release
  for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => ((pointerIsDown = false), setTimeout(showFocus)), true)
  document.fonts.addEventListener("loadingdone", () => (forgetFit(), showFocus()))
}
