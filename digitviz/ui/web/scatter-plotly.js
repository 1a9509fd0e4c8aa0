// A scene as plotly's traces and layout.
const FIRST_EYE = [85, -150, 70]
let eyeInHand = null // while the scatter is being turned

const pointsOf = (places, images) => Object.fromEntries(places.map((along, axis) => ["xyz"[axis], Float32Array.from(images, (image) => along[image])]))
const typeSize = () => parseFloat(getComputedStyle(plotBox).fontSize) // it is larger when the card fills the screen
const dotScale = () => Math.min(Math.max(plotBox.clientWidth / 600, 0.6), 1) * Math.max(typeSize() / 18, 1)

function tracesOf(places) {
  const [type, scale] = scene.solid ? ["scatter3d", 0.5 * dotScale()] : ["scattergl", dotScale()]
  const traces = scene.groups.map(({ images, colour, size, opacity, ring, backdrop }) => ({
    type,
    mode: "markers",
    ...pointsOf(places, images),
    meta: { images },
    marker: { color: colour, size: size * scale, opacity, line: { color: ring, width: ring ? 2 : 0 } },
    hoverinfo: backdrop ? "skip" : "none",
  }))
  if (!scene.solid || !scene.near.length) return traces
  const [images, color] = [scene.near.flatMap((image) => [scene.near[0], image]), colourOf("text")]
  return [...traces, { type, ...pointsOf(places, images), meta: { images }, mode: "lines+markers", line: { color, width: 3 }, marker: { color, size: 5 }, hoverinfo: "none" }]
}

function flatLayout() {
  const [[left, top], [right, bottom]] = scene.zoom
  return {
    dragmode: scene.drag === "lasso" ? false : scene.drag, // the lasso is the still picture's: see gestures.js
    xaxis: { visible: false, range: [left, right] },
    yaxis: { visible: false, range: [1000 - bottom, 1000 - top], scaleanchor: "x", scaleratio: plotBox.clientHeight / plotBox.clientWidth },
  }
}

function camera() {
  const asked = listIn(query().get("camera")).map(Number)
  const [x, y, z] = (asked.length === 3 && asked.every(Number.isFinite) && asked.some(Boolean) ? asked : FIRST_EYE).map((part) => part / 100)
  return { eye: eyeInHand ?? { x, y, z }, center: { x: 0, y: 0, z: -0.15 } }
}

function solidLayout() {
  const axis = (text) => ({ title: { text }, range: [0, 1000], showticklabels: false, showspikes: false, zeroline: false, gridcolor: colourOf("line") })
  const name = ({ label, text, place: [x, y, z] }) => ({
    ...{ x, y, z, text: `<b>${text}</b>`, showarrow: false, font: { size: Math.max(typeSize(), 17), color: colourOf("text") } },
    ...{ bgcolor: colourOf("paper"), bordercolor: scene.classes[label].colour, borderwidth: 2, borderpad: 3 },
  })
  return {
    scene: {
      ...Object.fromEntries(scene.titles.map((text, place) => [`${"xyz"[place]}axis`, axis(text)])),
      aspectmode: "manual",
      aspectratio: { x: scene.aspect, y: 1, z: 1 },
      camera: camera(),
      annotations: scene.names.filter(({ label }) => !scene.picked.length || scene.picked.includes(label)).map(name),
    },
  }
}

async function plotAt(places) {
  const layout = {
    ...(scene.solid ? solidLayout() : flatLayout()),
    width: plotBox.clientWidth,
    height: plotBox.clientHeight,
    margin: { l: 0, r: 0, t: 0, b: 0 },
    font: { family: getComputedStyle(plotBox).fontFamily, size: typeSize(), color: colourOf("muted") },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    showlegend: false,
    hoverdistance: 12,
  }
  const config = { displayModeBar: false, showTips: false, doubleClick: false, scrollZoom: plotlyDrags(), plotGlPixelRatio: Math.min(devicePixelRatio, 2) }
  await Plotly.react(plotBox, tracesOf(places), layout, config)
  if (!plotBox.dataset.drawn) listenToPlotly()
  plotBox.dataset.drawn = scene?.solid ? "solid" : "flat"
}
