// The interactive scatter. It lies over the still picture, whose axes, names and lasso stay in sight.
// A scene comes from figures/interactive.py. Its places are in thousandths of the frame, an array for each axis.
const plotBox = document.createElement("div") // plotly's; one for all scenes, so that WebGL is started once
let scene = null // the one that is on the screen
let sceneSource = null // all that decided how it was drawn
let plotlyLoading, webGL

const bytesIn = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))
const colourOf = (name) => getComputedStyle(plotBox).getPropertyValue(`--${name}`).trim()
const hasWebGL = () => (webGL ??= Boolean(document.createElement("canvas").getContext("webgl")))

function readScene({ dataset }) {
  const found = { ...JSON.parse(dataset.scene), labels: bytesIn(dataset.labels), read: bytesIn(dataset.read) }
  const places = Float32Array.from(new Uint16Array(bytesIn(dataset.places).buffer), (steps) => steps / found.steps || NaN)
  const count = found.labels.length
  found.places = found.titles.map((_, axis) => places.subarray(axis * count, (axis + 1) * count))
  return { ...found, packedPlaces: dataset.places, groups: groupsOf(found) }
}

// The images that are drawn alike, in the order of drawing: as in figures/embedding.py.
function groupsOf({ labels, read, places, classes, picked, mistakes, rounds, size, opacity }) {
  const present = [...labels.keys()].filter((image) => places[0][image])
  const isPicked = (image) => !picked.length || picked.includes(labels[image])
  const byClass = (images, look) => classes.map(({ colour }, label) => ({ images: images.filter((image) => labels[image] === label), colour, ...look }))
  const groups = [{ images: present.filter((image) => !isPicked(image)), colour: colourOf("line"), size, opacity, backdrop: true }]
  for (let turn = 0; turn < rounds; turn++) {
    groups.push(...byClass(present.filter((image, place) => place % rounds === turn && isPicked(image)), { size, opacity }))
  }
  const wrong = mistakes ? present.filter((image) => isPicked(image) && read[image] !== labels[image]) : []
  groups.push(...byClass(wrong, { size: size + 3, opacity: 1, ring: colourOf("text") }))
  return groups.filter(({ images }) => images.length)
}

function loadPlotly(src) {
  const script = Object.assign(document.createElement("script"), { src, onload: showScatter })
  script.onerror = () => say("The interactive scatter could not be fetched. Reload the page to try again.")
  new ResizeObserver(showScatter).observe(plotBox)
  plotlyLoading = document.head.appendChild(script)
}

function showScatter() {
  const host = document.querySelector("live-scatter")
  if (!host) return void (scene = sceneSource = hoveredImage = null)
  if (!isDrawn()) return
  if (!hasWebGL()) return void (host.textContent ||= "This browser has no WebGL, so the picture stays still and flat.")
  if (!plotlyLoading) loadPlotly(JSON.parse(host.dataset.scene).plotly)
  if (!window.Plotly) return
  if (plotBox.parentNode !== host) {
    host.replaceChildren(plotBox, glideCanvas, tooltip)
    scene = sceneSource = null
  }
  const source = [Object.values(host.dataset), query().get("camera"), colourOf("text"), plotBox.clientWidth].join()
  if (source === sceneSource) return
  const before = scene
  sceneSource = source
  scene = readScene(host)
  loadImages()
  showHover(null)
  moveTo(before)
}
