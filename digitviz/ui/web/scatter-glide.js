// Points glide to their new places. plotly would work the whole figure out again for each frame, so the frames are
// painted on a plain canvas, and plotly draws only the last.
const GLIDE_MS = 650 // the stylesheet moves the names alike
const glideCanvas = document.createElement("canvas")
let passing = null // where the points are, during a glide
let glideFrame

// A point that has no place in the old picture is at its new one from the start.
const partWay = (from, to, share) => to.map((end, image) => (from[image] ? from[image] + share * (end - from[image]) : end))

function moveTo(before) {
  cancelAnimationFrame(glideFrame)
  const comparable = before?.images === scene.images && before.solid === scene.solid
  const moves = comparable && (passing || before.packedPlaces !== scene.packedPlaces)
  if (!moves || matchMedia("(prefers-reduced-motion: reduce)").matches) return endGlide()
  if (scene.solid) plotAt([[], [], []]) // the grid and the names stay in sight
  const [from, began] = [passing ?? before.places, performance.now()]
  const frame = () => {
    const time = (performance.now() - began) / GLIDE_MS
    if (!scene) return void (passing = null)
    if (time >= 1) return endGlide()
    passing = scene.places.map((along, axis) => partWay(from[axis], along, 1 - (1 - time) ** 2))
    paintDots(scene.solid ? inPerspective(passing) : inZoom(passing))
    plotBox.dataset.motion = "gliding"
    glideFrame = requestAnimationFrame(frame)
  }
  frame()
}

async function endGlide() {
  passing = null
  await plotAt(scene.places)
  if (!passing) delete plotBox.dataset.motion
}

// These two give each point's pixel on the canvas, as plotly would.
function inZoom([xs, ys]) {
  const [[left, top], [right, bottom]] = scene.zoom
  const [across, down] = [plotBox.clientWidth / (right - left), plotBox.clientHeight / (bottom - top)]
  return [xs.map((x) => (x - left) * across), ys.map((y) => (1000 - y - top) * down)]
}

function inPerspective([xs, ys, zs]) {
  const { eye, center } = camera()
  const [width, height] = [plotBox.clientWidth, plotBox.clientHeight]
  const turn = Math.atan2(center.y - eye.y, center.x - eye.x)
  const tilt = Math.atan2(center.z - eye.z, Math.hypot(center.x - eye.x, center.y - eye.y))
  const [cosTurn, sinTurn, cosTilt, sinTilt] = [Math.cos(turn), Math.sin(turn), Math.cos(tilt), Math.sin(tilt)]
  const focus = height / 2 / Math.tan(Math.PI / 8) // plotly's camera sees 45°
  const [across, down] = [xs.slice(), ys.slice()]
  for (const image of xs.keys()) {
    const [x, y, z] = [(xs[image] / 1000 - 0.5) * scene.aspect - eye.x, ys[image] / 1000 - 0.5 - eye.y, zs[image] / 1000 - 0.5 - eye.z]
    const ahead = x * cosTurn + y * sinTurn
    const depth = Math.max(ahead * cosTilt + z * sinTilt, 0)
    across[image] = width / 2 + (focus * (x * sinTurn - y * cosTurn)) / depth
    down[image] = height / 2 - (focus * (z * cosTilt - ahead * sinTilt)) / depth
  }
  return [across, down]
}

function paintDots([xs, ys]) {
  const [width, height] = [plotBox.clientWidth * devicePixelRatio, plotBox.clientHeight * devicePixelRatio]
  const pen = Object.assign(glideCanvas, { width, height }).getContext("2d")
  pen.scale(devicePixelRatio, devicePixelRatio)
  for (const { images, colour, size, opacity, ring } of scene.groups) {
    const side = 0.89 * size * dotScale() // a square is far quicker to paint than the disc of the same area
    const squares = (fillStyle, side) => {
      Object.assign(pen, { fillStyle, globalAlpha: opacity })
      for (const image of images) pen.fillRect(xs[image] - side / 2, ys[image] - side / 2, side, side)
    }
    if (ring) squares(ring, side + 2)
    squares(colour, ring ? side - 2 : side)
  }
}
