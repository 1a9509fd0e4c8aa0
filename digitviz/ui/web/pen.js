// Answers while the pen is down. The server's half is pen.py. One request is in flight at a time.
const PEN_PACE = 33 // milliseconds from one request to the next, at least
const PEN_SLOW = 250 // after two answers in a row this slow, or a refusal, only a lifted pen is answered
const PEN_REST = 10_000 // for so long
const PEN_LOST = 2000

let penStrokes = null // not yet sent
let penAsked = false // whether a request is in flight
let penNext = 0 // the time at which another may go
let penWasSlow = false
let penTimer

const liveFigure = () => document.querySelector(".st-key-figure-live .dv")

function followPen(strokes) {
  penStrokes = strokes
  askForPen()
}

async function askForPen() {
  if (!penStrokes || !penDown || penAsked || !online() || !settled() || !answer.pen) return
  clearTimeout(penTimer)
  const asked = performance.now()
  if (asked < penNext) return void (penTimer = setTimeout(askForPen, penNext - asked))
  const [body, insteadOf] = [JSON.stringify(penStrokes), liveFigure()?.wanted]
  penAsked = true
  penStrokes = null
  const markup = await fetch(answer.pen, { method: "POST", body, signal: AbortSignal.timeout(PEN_LOST) })
    .then((reply) => (reply.ok && reply.headers.get("Content-Type").startsWith("text/plain") ? reply.text() : ""))
    .catch(() => "") // like a refusal
  const slow = performance.now() - asked > PEN_SLOW
  penNext = asked + (!markup || (slow && penWasSlow) ? PEN_REST : PEN_PACE)
  penWasSlow = slow
  penAsked = false
  askForPen() // first, so that the server works on the next while this one is drawn
  if (markup && liveFigure()) draw(Object.assign(liveFigure(), { live: { markup, insteadOf } }))
}

// Once the whole page has been drawn for the finished strokes, its own figure is back.
function endLiveFigure() {
  if (!penDown && liveFigure()?.live) draw(Object.assign(liveFigure(), { live: null }))
}
