// One card fills the screen. This file says which part each element plays, and focus.css hides those that have none.
const SENTENCES = ":is(.dv, .dv > .stack) > .lead:not(.st-key-figure-train *)"
const REMARKS = ":is(.dv, .dv > .stack) > :is(.diagnosis, .asking, .notice, .count)"
const ROWS = ".st-key-figure-controls, .st-key-figure-source, .st-key-figure-brush"
const CANVAS = ".st-key-canvas, .st-key-figure-pad, .st-key-drawing :is(.stFileUploader, .stCameraInput)"
const JOBS = "[class*=st-key-figure-start-] .action.main, [class*=st-key-figure-job-] .job"
const STAND_ALONE = ["unit", "shift-map", "robustness", "transfer"] // cards whose page's sentence is about something else
const ALWAYS = ".st-key-figure-lecture, .st-key-figure-job"

let focused = { name: "", card: null, slot: null } // as it was last shown
let cameFrom = "" // the name of the card whose tap led to this one

const html = document.documentElement
const focusName = () => ("slide" in html.dataset ? "" : (query().get("focus") ?? ""))
const startOf = (name) => `.st-key-figure-start-${CSS.escape(name)} .action` // a lesser job, named after its card
const precedes = (one, other) => Boolean(one.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING)

// The page's cards by name. A second of one name is "name-2".
function namedCards() {
  const cards = new Map()
  for (const card of all(".stMain .card[data-name]")) {
    let name = card.dataset.name
    for (let count = 2; cards.has(name); count++) name = `${card.dataset.name}-${count}`
    cards.set(name, card)
  }
  return cards
}

// What stays on the screen with a card, or while it is awaited.
function partsFor(card) {
  const isAbove = (element) => !card || precedes(element, card)
  const belongs = (row) => isAbove(row) || !card.querySelector(".controls") // a card with its own needs none from below
  const sentence = !STAND_ALONE.includes(card?.dataset.name) && all(SENTENCES).findLast(isAbove)
  const hasControls = (row) => row.querySelector(".dv > .controls > :not(.fold, [data-set*=download])")
  const samples = card?.dataset.name === "diagram" ? all(".dv > .strip") : []
  const starts = card || document.querySelector(".job") ? [] : all(`${startOf(focusName())}, .st-key-figure-train .dv > .action`)
  return {
    card: card ? [card] : [],
    sentence: sentence ? [sentence.matches(".dv > :only-child") ? sentence.parentElement : sentence] : [], // see draw()
    remark: all(REMARKS),
    controls: card ? [...all(ROWS).filter(hasControls).filter(belongs), ...samples] : [],
    canvas: all(CANVAS),
    job: [...all(JOBS).filter(belongs), ...starts],
    always: all(ALWAYS),
  }
}

function markParts(parts) {
  const wanted = new Map()
  for (const [part, elements] of Object.entries(parts)) {
    for (const element of elements) {
      for (let outer = element.parentElement; !outer.matches(".stMainBlockContainer"); outer = outer.parentElement) wanted.set(outer, "wrapper")
      wanted.set(element, part)
    }
  }
  for (const element of all("[data-part]")) if (!wanted.has(element)) delete element.dataset.part
  for (const [element, part] of wanted) if (element.dataset.part !== part) element.dataset.part = part
}

// Whether the page offers something that will bring more cards: a job, a guess, or a drawing.
function isAwaited(name, cards) {
  const offers = [JOBS, startOf(name), ".asking", ".awaiting", ...(cards.size ? [] : [CANVAS])]
  return Boolean(document.querySelector(offers.join()))
}

function showFocus() {
  const [name, cards, before] = [focusName(), namedCards(), focused]
  for (const [each, card] of cards) card.querySelector(".to-focus").dataset.set = `focus=${each}`
  if (!name && !before.name) return
  const card = cards.get(name)
  const isMissing = Boolean(name) && !card && settled() && !isAwaited(name, cards)
  if (isMissing && before.name === name && before.card && isHeld() && cards.size) return moveFocus(successor(cards))

  if (card || name !== before.name) focused = { name, card, slot: card?.closest(".dv") }
  if (name) html.dataset.focus = card ? "card" : isMissing ? "missing" : "awaited"
  else delete html.dataset.focus
  const isArriving = !card && !settled() && !document.querySelector(`${JOBS}, [data-part=job], [data-part=remark], [data-part=canvas]`)
  if (name) markParts(isArriving ? { always: all(ALWAYS) } : partsFor(card))
  else markParts({})
  showMissing(isMissing ? name : "", [...cards.keys()])
  if (card) sayNetwork(card)
  fitFocus(card)
  if (!name) returnTo(cards.get(before.name))
}

// A tap took the card away, as Close does to a node's.
function successor(cards) {
  const names = [...cards.keys()]
  return names.find((name) => name === cameFrom) ?? names.find((name) => focused.slot.contains(cards.get(name))) ?? names[0]
}

// The tap has made its own entry in the history, so one Back undoes both.
function moveFocus(name) {
  cameFrom = focused.name
  taps.push(() => change([["focus", name]], { replace: true }))
  advance()
  showFocus()
}

// In place of scrolling to the result of a tap: see reveal().
function focusOn(result) {
  const [name] = [...namedCards()].find(([, card]) => result.contains(card)) ?? []
  if (name && focused.card && !result.contains(focused.card) && ["card", "job"].includes(tappedPart)) moveFocus(name)
}

function sayNetwork(card) {
  const [title, { about }] = [card.querySelector("h3"), card.dataset]
  if (about && !` ${title.textContent} `.replaceAll(": ", " ").includes(` ${about} `)) title.dataset.network = about
}

function showMissing(name, others) {
  const [words, choices] = document.querySelector(".no-card").children
  const text = name && `There is no card called “${name}” on this page now.`
  if (words.textContent === text && choices.textContent === others.join("")) return
  words.textContent = text
  choices.replaceChildren()
  for (const other of name ? others : []) {
    const button = Object.assign(document.createElement("button"), { className: "action", textContent: other })
    choices.appendChild(button).dataset.set = `focus=${other}`
  }
}

function returnTo(card) {
  finger = null
  for (const title of all("[data-network]")) delete title.dataset.network
  card?.scrollIntoView({ block: "nearest" })
}

function onEscape(event) {
  if (event.key !== "Escape" || !focusName()) return
  event.stopImmediatePropagation() // or it would also close a node
  report([["focus", ""]])
}

function installFocus() {
  const exit = '<button class="action exit-focus" data-set="focus=" title="Show the whole page (Escape)">Exit</button>'
  const missing = '<div class="no-card"><p role="status"></p><div class="actions"></div></div>'
  document.body.insertAdjacentHTML("beforeend", `<div class="dv focus-frame">${exit}${missing}</div>`)
  addEventListener("keydown", onEscape, true)
  addEventListener("popstate", (event) => event.isTrusted && queueMicrotask(showFocus))
  new MutationObserver(showFocus).observe(html, { attributeFilter: ["data-slide"] })
  installFit()
}
