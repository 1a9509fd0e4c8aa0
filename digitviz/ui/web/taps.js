// Taps, keys and controls become intents.
const TAPPABLE = ".dv :is(button, a, label, summary)"
let lastTap = {}
let keyHeld = false
let pressedAt = 0
let aimedAt = 0 // when the pointer last moved over something that should stand still for it

const isAiming = () => performance.now() - aimedAt < 2000 && aimedAt > 0
const meaningOf = (target) => target.dataset.set ?? target.dataset.play ?? target.querySelector("[data-key]")?.dataset.key ?? target.textContent

// The second half of a double tap must not hit something that the first half put there.
function isStray(event) {
  const target = event.target.closest(TAPPABLE)
  if (!target || !event.detail) return false
  const soon = event.timeStamp - lastTap.time < 500 && Math.hypot(event.x - lastTap.x, event.y - lastTap.y) < 12
  if (soon && meaningOf(target) !== lastTap.meaning) return true
  if (event.type === "click") lastTap = { time: event.timeStamp, x: event.x, y: event.y, meaning: meaningOf(target) }
  return false
}

function hold(element) {
  if (!turning) finger = { element, top: offsetOf(element) }
}

function follow(link) {
  const copy = link.cloneNode() // the link itself may be redrawn while it waits for its turn
  tap(() => {
    const url = withFollowing(destination(copy))
    write(url.searchParams, { path: url.pathname })
    awaited = [...new URL(copy.href).searchParams.keys()].at(-1)
    startAtTop()
  })
}

function onClick(event) {
  if (isStray(event)) return event.preventDefault()
  const target = event.target.closest(".dv :is(button, a)")
  if (!target) return
  if (editing) commit(editing) // a tap on a phone does not always end the typing
  hold(target)
  const { set, page, save, csv, edit, play, turn, vote } = target.dataset
  if (set !== undefined) {
    const intent = [...new URLSearchParams(set)]
    awaited = intent[0][0].replace(/^do:/, "")
    report([...intent, ...cellUnder(event, target)])
  } else if (page !== undefined && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault()
    follow(target)
  } else if (target.matches(".pad > *") && !event.detail) paint([target])
  else if (edit) editInk((strokes) => (edit === "undo" ? strokes.slice(0, -1) : []))
  else if (turn) turnBy(Number(turn))
  else if (vote !== undefined) cast(vote)
  else if (play) togglePlay(play)
  else if (save) report([["do:save", `${target.closest(".card").dataset.card} ${save}`]])
  else if (csv !== undefined) saveNumbers(target.closest(".card"), csv)
}

// A tap on a map names one of its cells. The keyboard leaves the choice to the server.
function cellUnder({ detail, clientX, clientY }, map) {
  if (!map.dataset.cells || !detail) return []
  const [{ x, y, width, height }, [rows, columns]] = [map.getBoundingClientRect(), new URLSearchParams(map.dataset.cells)]
  const cell = (share, [key, count]) => [key, Math.min(Math.max(Math.floor(share * count), 0), count - 1)]
  return [cell((clientY - y) / height, rows), cell((clientX - x) / width, columns)]
}

function onInput({ target }) {
  if (!target.matches(".dv [data-key]")) return
  editing = target
  stopPlaying()
  if (target.dataset.options) labelSlider(target)
}

function commit(control) {
  if (control !== editing) return // it has been reported already
  if (!control.reportValidity()) return
  editing = null
  awaited = control.dataset.key
  touched.add(control)
  hold(control)
  report([[control.dataset.key, valueOf(control)]])
}

function onChange({ target }) {
  if (!target.matches(".dv [data-key]")) return
  if (target.matches("select, [type=checkbox]")) editing = target
  if (!keyHeld) commit(target)
}

// A held arrow key reports only where it ends: Safari refuses more than 100 new addresses in 10 seconds.
function onKeyHeld({ type, repeat, key, target }) {
  if (keyHeld && type !== "keydown") commit(target)
  keyHeld = Boolean(repeat) && key.startsWith("Arrow") && target.matches("[type=number], [type=range]")
}

// What could not be reported gives way to the value that holds.
function onLeave({ target }) {
  if (target !== editing) return
  editing = null
  afterDrawing()
}

function onFiles(event) {
  const files = [...(event.target.files ?? event.dataTransfer?.files ?? [])]
  const megabytes = event.target.closest(".stElementContainer")?.className.match(/upload-(\d+)mb/)?.[1] // see uploads.py
  const large = files.find((file) => file.size > megabytes * 1e6)
  if (!large) return
  event.preventDefault()
  event.stopPropagation()
  if (event.target.files) event.target.value = ""
  report([["do:too large", large.name]])
}

// A key presses the button that stands for it: from that button's card, from the node that led there, or from nowhere.
function pressFor(event) {
  const { target, key } = event
  const card = all("[data-current]").find((each) => each.dataset.current === target.dataset.set) ?? target.closest(".card")
  const within = card ?? (target.matches("body, .stMain") && document)
  const button = within && all("[data-press]", within).find((each) => each.dataset.press === key)
  if (!button) return false
  event.preventDefault()
  if (event.repeat && event.timeStamp - pressedAt < 120) return true // see onKeyHeld
  pressedAt = event.timeStamp
  hold(card ? target : button)
  report([...new URLSearchParams(button.dataset.set)])
  return true
}

function onKey(event) {
  if (event.altKey || event.ctrlKey || event.metaKey) return // the browser's own, such as Back
  if (clicker(event) || pressFor(event)) return
  const [across, down] = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key] ?? []
  if (across === undefined || !event.target.matches(`.dv [role=group] ${GRID_ITEM}`)) return
  event.preventDefault()
  const items = all(GRID_ITEM, event.target.closest("[role=group]"))
  const from = event.target.getBoundingClientRect()
  const distance = (item) => {
    const { x, y } = item.getBoundingClientRect()
    return (y - from.y) * down > 2 ? Math.abs(y - from.y) * 100 + Math.abs(x - from.x) : Infinity
  }
  const nearest = () => items.reduce((best, item) => (distance(item) < distance(best) ? item : best), event.target)
  const next = across ? items[items.indexOf(event.target) + across] : nearest()
  next?.focus()
}
