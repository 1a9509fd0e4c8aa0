// The conversation with the server, whose half is browser.py. Taps are carried out in order, and none is lost.
const taps = [] // functions that wait for the server to answer an earlier request
let action = null // the one to send next, or to send again
let told = null // what the server last heard of this browser's own things
let asked = location.href // the address that the server was last asked to draw
let answered = false // since then
let request = 0 // the number of the last request
let waiting = false // for the answer to that request
let answer = null // the last one
let arriving = true // until the first answer to a request
let sendRequest, timer

const app = () => document.querySelector(".stApp")
const online = () => app().dataset.testConnectionState === "CONNECTED"

function isDrawn() {
  const search = query()
  const named = location.pathname.split("/").pop()
  const sameQuery = Object.keys(setup.dependsOn).every((key) => search.getAll(key).at(-1) === answer?.query[key])
  return answered && answer?.page === (setup.pages.includes(named) ? named : "") && sameQuery
}

const own = () => ({ visitor: visitor(), keys: recall("localStorage", "keys"), ink: liveInk(), mouse: matchMedia("(hover: hover)").matches })
const hasNews = () => Boolean(action) || told !== JSON.stringify(own())
const settled = () => isDrawn() && !waiting && !hasNews()

const secret = () => [...crypto.getRandomValues(new Uint32Array(4))].map((number) => number.toString(16)).join("")

function visitor() {
  if (!recall("localStorage", "visitor")) remember("localStorage", "visitor", secret())
  return recall("localStorage", "visitor")
}

// Streamlit draws whatever address it finds after a popstate, without loading itself again.
function askForPage() {
  answered &&= asked === location.href
  asked = location.href
  dispatchEvent(new PopStateEvent("popstate"))
}

// While one address is being drawn, the next ones on its page wait, and only the last is asked for.
const isBusy = () => !answered && asked && new URL(asked).pathname === location.pathname

function tap(carryOut) {
  stopPlaying()
  taps.push(carryOut)
  say(online() ? "" : "There is no connection to the server. What you do is kept, and is sent when it is back.")
  advance()
  afterDrawing() // a tap that changes nothing brings no answer
}

// An intent is a list of [key, value]: changes to the address, and perhaps one action.
function report(intent) {
  const [name, value] = intent.find(([key]) => key.startsWith("do:")) ?? []
  const text = JSON.stringify(intent)
  if (name && text === (taps.length ? taps.at(-1).text : action?.text)) return // a double tap
  const ink = allInk() // as it is at the tap, however long the action has to wait
  const carryOut = () => {
    change(intent.filter(([key]) => key !== name))
    if (name) action = { action: name.slice(3), value, tap: secret(), ink, text }
  }
  tap(Object.assign(carryOut, { text }))
}

// A new address would cut short a request that is under way, and an action is meant for the address that it was
// tapped at. So a request waits until its address is drawn, and later taps wait for its answer.
function advance() {
  while (taps.length && !action && !waiting) taps.shift()()
  if (online() && !waiting) {
    if (asked !== location.href && !isBusy()) askForPage()
    else if (asked === location.href && isDrawn() && hasNews()) send()
  }
  askForPen()
  document.documentElement.dataset.settled = settled()
  clearTimeout(timer)
  if (!settled()) timer = setTimeout(watchOver, 10_000)
  else if (answer.again) timer = setTimeout(lookAgain, 1000 * answer.again)
}

function send() {
  waiting = true
  told = JSON.stringify(own())
  request = Math.max(request, answer.heard) + 1
  sendRequest({ number: request, session: answer.session, ...own(), ...action, ink: { ...action?.ink, ...liveInk() } })
}

function hear(said) {
  const newSession = said.session !== answer?.session
  if (!newSession && said.run <= answer.run) return // Streamlit has put an old one on the page again
  answer = said
  answered = true
  if (newSession) {
    waiting = false
    told = null
  } else if (waiting && said.heard === request) {
    waiting = false
    action = null
    obey(said.reply)
  }
  if (settled()) {
    const dropped = Object.keys(said.amend ?? {}).filter((key) => !said.amend[key])
    if (arriving && dropped.length) say(`This link's ${dropped.join(" and ")} makes no sense here, so you see the default.`)
    arriving = false
    if (said.amend) write(withChanges(query(), said.amend), { replace: true })
    if (said.redirect) goTo(said.redirect, { replace: true })
  }
  advance()
}

function obey({ say: words, go, download }) {
  if (words) say(words)
  if (go) write(withFollowing(new URL(`?${new URLSearchParams(go)}`, location)).searchParams)
  if (download) saveAs(download.name, `./${download.url.slice(download.url.indexOf("media/"))}`)
}

function lookAgain() {
  if (!settled() || !online()) return
  if (document.hidden || isAiming()) timer = setTimeout(lookAgain, 500)
  else {
    askForPage()
    timer = setTimeout(watchOver, 10_000)
  }
}

// After a cut, nobody knows what got through.
function startAgain() {
  asked = answer = null
  waiting = false
  advance()
}

function watchOver() {
  if (app().dataset.testScriptState === "notRunning") startAgain()
  else timer = setTimeout(watchOver, 10_000)
}

// Back and Forward. Streamlit asks for the page itself, and what was tapped at the other address is dropped.
function onHistory(event) {
  if (!event.isTrusted) return
  if (waiting) told = null
  asked = location.href
  answered = waiting = false
  taps.length = 0
  stopPlaying()
  say("")
  showStage()
  action = finger = editing = null
  advance()
}
