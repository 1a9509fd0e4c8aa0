// Installs the styles and the listeners, once. They outlast a change of page.
function onAppChange(changes = []) {
  document.documentElement.dataset.theme = getComputedStyle(app()).colorScheme
  showScatter()
  if (online() && changes.some(({ attributeName }) => attributeName === "data-test-connection-state")) {
    say("")
    startAgain()
  }
}

function install(data) {
  setup = JSON.parse(new TextDecoder().decode(data))
  document.head.append(Object.assign(document.createElement("style"), { textContent: setup.styles }))
  document.body.insertAdjacentHTML("beforeend", '<div class="dv"><p class="toast" role="alert"></p></div>')
  new MutationObserver(onAppChange).observe(app(), { attributeFilter: ["class", "data-test-connection-state"] })
  onAppChange()
  guardAddress()
  installFocus()

  const listeners = [
    ["digitviz:figure", (event) => draw(event.target)],
    ["mousedown", (event) => isStray(event) && event.preventDefault()],
    ["click", onClick],
    ...["click", "keydown"].map((type) => [type, closeMenus]),
    ["click", (event) => event.target.matches(".toast") && say("")],
    ["input", onInput],
    ["input", showBallot],
    ["change", onChange],
    ...["keydown", "keyup", "focusout"].map((type) => [type, onKeyHeld]),
    ["focusout", onLeave],
    ["change", onFiles],
    ["drop", onFiles],
    ["keydown", onKey],
    ["keydown", hideToolbar],
    ["pointerdown", onPointerDown],
    ["pointermove", (event) => event.target.closest("[data-still]") && (aimedAt = performance.now())],
    ["scroll", onScroll],
  ]
  for (const [type, listener] of listeners) document.addEventListener(type, listener, true)
  addEventListener("popstate", onHistory)
  addEventListener("resize", () => (finger = null))
  if (query().has("key")) write(query(), { replace: true })
  showStage()
  watchRoom()
  all(".dv").forEach(draw)
}

export default function ({ data, setStateValue }) {
  sendRequest = (value) => setStateValue("request", value)
  if (!setup) install(data)
}
