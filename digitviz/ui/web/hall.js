// A phone in a room: it votes, and looks for news. The server's half is hall.py.
const ROOM_PACE = 2000
const ROOM_LOST = 5000

let ballot = null // the last that was cast here: { heading, value, counted }
let casting = false
let lastHeading

const ballotPaper = () => document.querySelector("[data-ballot]")

const postToRoom = (body) =>
  fetch(answer.room.address, { method: "POST", body, signal: AbortSignal.timeout(ROOM_LOST) })
    .then((reply) => (reply.ok && reply.headers.get("Content-Type").startsWith("text/plain") ? reply.text() : ""))
    .catch(() => "")

async function watchRoom() {
  if (answer?.room && settled() && online() && !document.hidden) {
    const version = await postToRoom("")
    if (version && answer?.room && version !== answer.room.version) lookAgain()
  }
  setTimeout(watchRoom, ROOM_PACE)
}

function cast(choice) {
  const paper = ballotPaper()
  ballot = { heading: paper.dataset.ballot, value: choice || paper.querySelector("input").value, counted: false }
  say("")
  showBallot()
  if (!casting) sendBallot()
}

// One is in flight at a time, so the last tap wins. If the quick way fails, it goes as an action, which is never lost.
async function sendBallot() {
  const sent = ballot
  const text = `${sent.heading} ${sent.value}`
  casting = true
  sent.counted = Boolean(answer?.room) && settled() && (await postToRoom(JSON.stringify([visitor(), text]))) === "counted"
  casting = false
  if (ballot && ballot !== sent) return sendBallot()
  if (!sent.counted) {
    sent.asAction = true
    report([["do:vote", text]])
  }
  showBallot()
}

function showBallot() {
  const paper = ballotPaper()
  if (ballot?.asAction && settled() && !taps.length) ballot = null // the page now shows what became of it
  if (!paper) return
  if (paper.dataset.ballot !== lastHeading) say("") // of a vote that has closed
  lastHeading = paper.dataset.ballot
  const { value, counted } = ballot?.heading === paper.dataset.ballot ? ballot : { value: paper.dataset.own, counted: true }
  const slider = paper.querySelector("input")
  for (const choice of all("[data-vote]", paper)) choice.setAttribute("aria-pressed", choice.dataset.vote === value)
  if (slider) paper.querySelector("output").textContent = `${slider.value}%`
  const done = `✓ Counted${slider ? `: ${value}%` : ""}. You can change it until the vote closes.`
  paper.querySelector(".counted").textContent = value === undefined ? "" : counted ? done : "Sending…"
}
