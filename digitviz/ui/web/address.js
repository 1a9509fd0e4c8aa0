// The address is the view, and only this file writes it. The files of web/ are joined into one module.
let setup // from browser.py
const all = (selector, within = document) => [...within.querySelectorAll(selector)]
const query = () => new URLSearchParams(location.search)
const listIn = (text) => (text ? text.split(",") : [])

// What this browser keeps: "localStorage" is for all its tabs, and "sessionStorage" for this one.
const remembered = {} // for a browser that allows no storage
function recall(storage, name) {
  try {
    return JSON.parse(window[storage].getItem(`digitviz ${name}`)) ?? remembered[name]
  } catch {
    return remembered[name]
  }
}

function remember(storage, name, value) {
  remembered[name] = value
  try {
    window[storage].setItem(`digitviz ${name}`, JSON.stringify(value))
  } catch {}
}

// A presenter's key moves into the browser's storage, so that no address bar shows it.
function write(search, { path = location.pathname, replace = false } = {}) {
  if (search.has("key")) {
    remember("localStorage", "keys", [...new Set([search.get("key"), ...(recall("localStorage", "keys") ?? [])])].slice(0, 50))
    search.delete("key")
    if (search.has("room")) search.set("view", search.get("view") || "present")
  }
  for (const [key, value] of [...search]) if (value === "") search.delete(key)
  const address = path + `?${search}`.replace(/\?$/, "").replaceAll("%2C", ",")
  if (address === location.pathname + location.search) return
  if (path !== location.pathname || ["view", "room"].some((key) => search.get(key) !== query().get(key))) startAtTop()
  History.prototype[replace ? "replaceState" : "pushState"].call(history, null, "", address)
  showStage()
}

// When a page arrives, Streamlit puts its name in the address. If the visitor has gone on meanwhile, that undoes a tap.
function guardAddress() {
  history.pushState = (...given) => settled() && History.prototype.pushState.apply(history, given)
}

function withChanges(search, changes) {
  for (const [key, value] of Object.entries(changes)) value === "" ? search.delete(key) : search.set(key, value)
  return search
}

// See markup.py. Each takes a key's value as it is now.
const VERBS = {
  toggle: (now, item) => (listIn(now).includes(item) ? listIn(now).filter((each) => each !== item) : [...listIn(now), item]),
  add: (now, items) => [...new Set([...listIn(now), ...listIn(items)])],
  remove: (now, item) => listIn(now).filter((each) => each !== item),
  start: (now, value) => now ?? value,
  step: (now, by) => (parseInt(now) || 0) + Number(by),
}

// Change some keys, and take out those that depended on them.
function change(intent, { replace } = {}) {
  const search = query()
  const changes = {}
  for (const [name, value] of intent) {
    const [key, verb] = name.split(":").reverse()
    changes[key] = String(verb ? VERBS[verb](changes[key] ?? search.get(key), value) : value)
  }
  const differs = (key) => key in changes && changes[key] !== (search.get(key) ?? "")
  const outdated = Object.keys(setup.dependsOn).filter((key) => setup.dependsOn[key].some(differs))
  write(withChanges(search, { ...Object.fromEntries(outdated.map((key) => [key, ""])), ...changes }), { replace })
}

// Where a link leads. The chosen network follows from page to page, and the default one does not count as chosen.
function destination(link) {
  const [url, chosen] = [new URL(link.href), query().get("net") ?? ""]
  if (link.matches(".onward") || (!chosen && url.searchParams.get("net") === setup.defaultNetwork)) {
    withChanges(url.searchParams, { net: chosen })
  }
  return url
}

function withFollowing(url) {
  for (const key of setup.following) if (query().has(key) && !url.searchParams.has(key)) url.searchParams.set(key, query().get(key))
  return url
}

function goTo(address, { replace } = {}) {
  const url = withFollowing(new URL(address, location))
  write(url.searchParams, { path: url.pathname, replace })
}
