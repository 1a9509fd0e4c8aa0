// Answers while the pen is down. The server's half is pen.py. One request is in flight at a time, of any kind.
const PEN_PACE = 33 // milliseconds from one request to the next, at least
const PEN_SLOW = 250 // after two answers in a row this slow, or a refusal, only a lifted pen is answered
const PEN_REST = 10_000 // for so long
const PEN_LOST = 2000

let penStrokes = null // not yet sent
let penAsked = null // the request in flight
let penCount = 0
let penNext = 0 // the time at which another may go
let penWasSlow = false
let penTimer

const liveFigure = () => document.querySelector(".st-key-figure-live .dv")

function followPen(strokes) {
  penStrokes = strokes
  askForPen()
}

function askForPen() {
  const listener = document.querySelector(".st-key-pen-listener")
  if (!penStrokes || !penDown || penAsked || !listener?.send || !online() || !settled()) return
  clearTimeout(penTimer)
  const now = performance.now()
  if (now < penNext) return void (penTimer = setTimeout(askForPen, penNext - now))
  penAsked = { number: ++penCount, at: now }
  penTimer = setTimeout(() => hearPen(`${penCount} `), PEN_LOST)
  listener.send({ number: penCount, strokes: penStrokes })
  penStrokes = null
}

// An answer is the request's number, a space, and the figure. A refusal has no figure.
function hearPen(said) {
  if (parseInt(said) !== penAsked?.number) return
  clearTimeout(penTimer)
  const [markup, slow] = [said.slice(said.indexOf(" ") + 1), performance.now() - penAsked.at > PEN_SLOW]
  penNext = penAsked.at + (!markup || (slow && penWasSlow) ? PEN_REST : PEN_PACE)
  penWasSlow = slow
  penAsked = null
  if (markup && liveFigure()) draw(Object.assign(liveFigure(), { live: markup }))
  advance()
}

// Once the whole page has been drawn for the finished strokes, its own figure is back.
function endLiveFigure() {
  if (!penDown && liveFigure()?.live) draw(Object.assign(liveFigure(), { live: null }))
}
