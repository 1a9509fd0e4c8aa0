// The pointer on the interactive scatter. A hover asks the server nothing; a tap, a zoom or a turn goes in the address.
const tooltip = Object.assign(document.createElement("div"), { className: "tooltip", hidden: true, innerHTML: "<canvas></canvas><b></b><span></span>" })
const NARROWEST = 20 // thousandths of the frame
let hoveredImage = null
let testImages = {} // their address, and once they have come, their bytes
let pointerAt = [0, 0]
let viewTimer

const plotlyDrags = () => Boolean(scene) && (scene.solid || scene.drag !== "lasso")

async function loadImages() {
  if (testImages.address === scene.images) return
  const wanted = (testImages = { address: scene.images })
  const response = await fetch(wanted.address).catch(() => null)
  if (response?.ok) wanted.bytes = new Uint8Array(await response.arrayBuffer())
  else wanted.address = null // the next scene asks again
  showHover(hoveredImage)
}

function showHover(image) {
  hoveredImage = scene ? image : null
  tooltip.hidden = hoveredImage === null
  if (tooltip.hidden) return
  const [canvas, reading, number] = tooltip.children
  const [[height, width], written, read] = [scene.shape, scene.classes[scene.labels[image]], scene.classes[scene.read[image]]]
  const picture = new ImageData(width, height)
  testImages.bytes?.subarray(image * width * height, (image + 1) * width * height).forEach((shade, place) => picture.data.set([shade, shade, shade, 255], 4 * place))
  Object.assign(canvas, { width, height }).getContext("2d").putImageData(picture, 0, 0)
  reading.textContent = `${written.name}, read as ${read.name}`
  reading.className = written === read ? "" : "wrong"
  number.textContent = `Test image ${image}`
  const [x, y] = pointerAt
  const beside = (at, room) => (at > room / 2 ? "calc(-100% - 12px)" : "12px")
  tooltip.style = `--c:${written.colour};left:${x}px;top:${y}px;translate:${beside(x, plotBox.clientWidth)} ${beside(y, plotBox.clientHeight)}`
}

function choosePoint(image) {
  awaited = "point"
  report([["pick", ""], ["point", image]])
}

// plotly tells nothing of fingers, and in 3-D its own click also fires at the start of a turn.
function pressOnPlotly(down, area) {
  const [path, byFinger] = [[], down.pointerType !== "mouse"]
  if (byFinger) {
    showHover(null)
    down.target.dispatchEvent(new MouseEvent("mousemove", { clientX: down.clientX, clientY: down.clientY, bubbles: true }))
  }
  const pointed = hoveredImage // plotly forgets it at a press
  drag(down, area, (point) => path.push(point), (lifted) => {
    const [moved, image] = [path.some((point) => apart(point, path[0]) > 0.012), hoveredImage ?? pointed]
    if (lifted && !moved && image !== null) choosePoint(image)
    if (moved && byFinger && scene?.solid) {
      eyeInHand = plotBox._fullLayout.scene._scene.getCamera().eye // plotly has no public way to ask
      reportView()
    }
  })
}

function reportView() {
  if (!scene || (scene.solid && !eyeInHand)) return // a mere click turns nothing
  const within = (value, low, high) => Math.round(Math.min(Math.max(value, low), high))
  let view
  if (scene.solid) view = ["camera", ["x", "y", "z"].map((axis) => Math.round(100 * eyeInHand[axis]))]
  else {
    const [[left, right], [, top]] = [plotBox.layout.xaxis.range, plotBox.layout.yaxis.range]
    const side = within(right - left, NARROWEST, 1000)
    const corner = [left, 1000 - top].map((start) => within(start, 0, 1000 - side))
    view = ["zoom", side < 1000 ? [...corner, ...corner.map((start) => start + side)] : ""]
  }
  taps.push(() => {
    eyeInHand = sceneSource = null // so that it is drawn again, even if the address stays as it is
    change([view])
  })
  advance() // unlike a tap, this lets Play go on
  showScatter()
}

function listenToPlotly() {
  const moving = (changes) => {
    clearTimeout(viewTimer)
    if (scene.solid) eyeInHand = changes["scene.camera"]?.eye ?? eyeInHand
    else if (!(scene.drag === "zoom" && document.querySelector(".dragcover"))) plotBox.dataset.motion = "dragged"
  }
  plotBox.on("plotly_relayouting", moving)
  plotBox.on("plotly_relayout", (changes) => {
    if (!scene.solid || eyeInHand) moving(changes)
    viewTimer = setTimeout(reportView, 150) // a wheel sends many
  })
  plotBox.on("plotly_hover", ({ points: [{ data, pointNumber }] }) => passing || showHover(data.meta.images[pointNumber]))
  plotBox.on("plotly_unhover", () => showHover(null))
  plotBox.addEventListener("pointerleave", ({ pointerType }) => pointerType === "mouse" && showHover(null))
  const follow = ({ clientX, clientY }) => {
    const { x, y } = plotBox.getBoundingClientRect()
    pointerAt = [clientX - x, clientY - y]
  }
  plotBox.addEventListener("mousemove", follow, true)
}
