// A lecture's keys and slides. The server's half is presenting.py.
const TURNS = { ArrowRight: 1, ArrowDown: 1, PageDown: 1, " ": 1, ArrowLeft: -1, ArrowUp: -1, PageUp: -1 }
let stops = [] // they outlast the bar, which is gone for a moment whenever the page changes

// The address decides whether the page is hidden, so that no answer shows while its question is on the way.
function showStage() {
  const [search, root, bar] = [query(), document.documentElement, document.querySelector(".lectern")]
  const presenting = search.has("lecture") || search.has("hall")
  const otherStep = search.has("lecture") && search.get("step") !== (answer?.query.step ?? null)
  const covered = search.has("join") || search.has("aside") || (search.get("stage") ?? "answer") !== "answer"
  if (!presenting || bar) stops = JSON.parse((presenting && bar.dataset.stops) || "[]")
  root.toggleAttribute("data-slide", presenting && (otherStep || covered))
  root.toggleAttribute("data-lectern", search.has("lecture") || Boolean(bar))
}

// From a slide that is no stop, such as the room's code, either key leads back.
function turnBy(by) {
  tap(() => {
    const [here, there] = [query(), stops.map((stop) => new URL(stop, location).searchParams)]
    const placeBy = (...keys) => there.findIndex((stop) => keys.every((key) => (stop.get(key) ?? "") === (here.get(key) ?? "")))
    const place = placeBy("step", "stage", "aside", "join")
    const next = stops[place < 0 ? placeBy("step") : place + by]
    if (next) goTo(next)
  })
}

// Out in the dashboard the arrow keys keep their usual work, and only Page Up and Page Down always turn.
function clicker(event) {
  const { key, target } = event
  if (!stops.length || !TURNS[key] || event.shiftKey) return false
  const typing = target.matches("input:not([type=range], [type=checkbox])")
  const onStage = query().has("focus") || "slide" in document.documentElement.dataset
  const free = target.matches("body, .stMain, .lectern *") && key.match(/Left|Right/)
  if (!key.startsWith("Page") && (typing || !(onStage || free))) return false
  if (key === " " && target.matches(":focus-visible:is(button, summary, select, input)")) return false
  event.preventDefault()
  target.blur() // or the next space would press whichever button has taken its place
  if (!event.repeat) turnBy(TURNS[key])
  return true
}
