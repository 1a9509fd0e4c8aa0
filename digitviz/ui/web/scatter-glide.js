// Points glide to their new places. plotly works a whole figure out again for each frame, so a flat scatter's frames
// are painted on a plain canvas, and plotly draws only the last.
const GLIDE_MS = 650
const glideCanvas = document.createElement("canvas")
let passing = null // where the points and names are, during a glide
let glideFrame

// A point that has no place in the old picture is at its new one from the start.
const partWay = (from, to, share) => to.map((end, place) => (from?.[place] ? from[place] + share * (end - from[place]) : end))

function moveTo(before) {
  cancelAnimationFrame(glideFrame)
  const comparable = before?.images === scene.images && before.solid === scene.solid
  const moves = comparable && (passing || before.packedPlaces !== scene.packedPlaces)
  if (!moves || matchMedia("(prefers-reduced-motion: reduce)").matches) return endGlide()
  const [from, began] = [passing ?? before, performance.now()]
  const frame = () => {
    const time = (performance.now() - began) / GLIDE_MS
    if (!scene) return void (passing = null)
    if (time >= 1) return endGlide()
    const share = 1 - (1 - time) ** 2 // the stylesheet moves the names alike
    passing = {
      places: scene.places.map((along, axis) => partWay(from.places[axis], along, share)),
      names: scene.names.map((name, place) => ({ ...name, place: partWay(from.names[place]?.place, name.place, share) })),
    }
    if (scene.solid) plotAt(passing.places, passing.names)
    else paintDots(passing.places)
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

function paintDots([xs, ys]) {
  const [width, height] = [plotBox.clientWidth, plotBox.clientHeight]
  const [[left, top], [right, bottom]] = scene.zoom
  const pen = Object.assign(glideCanvas, { width: width * devicePixelRatio, height: height * devicePixelRatio }).getContext("2d")
  pen.scale(devicePixelRatio, devicePixelRatio)
  for (const { images, colour, size, opacity, ring } of scene.groups) {
    const side = 0.89 * size * dotScale() // a square is far quicker to paint than the disc of the same area
    const squares = (fillStyle, side) => {
      Object.assign(pen, { fillStyle, globalAlpha: opacity })
      for (const image of images) {
        pen.fillRect(((xs[image] - left) / (right - left)) * width - side / 2, ((1000 - ys[image] - top) / (bottom - top)) * height - side / 2, side, side)
      }
    }
    if (ring) squares(ring, side + 2)
    squares(colour, ring ? side - 2 : side)
  }
}
