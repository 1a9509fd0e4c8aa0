// Saves files: a card as a picture for slides, or its numbers as CSV.
function saveAs(name, href) {
  Object.assign(document.createElement("a"), { href, download: name }).click()
}

function save(card, blob, extension) {
  const name = card.querySelector("h3").textContent.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 60)
  saveAs(`${name}.${extension}`, URL.createObjectURL(blob))
}

function saveNumbers(card, csv) {
  save(card, new Blob([csv], { type: "text/csv" }), "csv")
}

// A picture may load nothing, so the page's font has to travel inside it.
async function embeddedFont(family) {
  const rules = [...document.styleSheets].flatMap((sheet) => [...sheet.cssRules])
  const face = rules.find((rule) => rule instanceof CSSFontFaceRule && family.includes(rule.style.fontFamily) && rule.style.fontStyle !== "italic")
  if (!face) return ""
  const path = face.style.src.match(/url\("?([^")]+)/)[1]
  const reader = new FileReader()
  reader.readAsDataURL(await (await fetch(new URL(path, face.parentStyleSheet.href ?? location.href))).blob())
  await new Promise((done) => (reader.onload = done))
  return face.cssText.replace(path, reader.result)
}

async function savePicture(card) {
  const { width, height } = card.getBoundingClientRect()
  const look = getComputedStyle(card)
  const copy = Object.assign(document.createElement("div"), { className: "dv" })
  copy.dataset.theme = document.documentElement.dataset.theme
  for (const name of ["font-family", "font-size"]) copy.style.setProperty(name, look.getPropertyValue(name))
  const styles = document.createElement("style")
  styles.textContent = document.getElementById("digitviz-styles").textContent + (await embeddedFont(look.fontFamily))
  copy.append(styles, card.cloneNode(true))
  copy.querySelector(".tools").remove()
  const inside = `<foreignObject width="100%" height="100%">${new XMLSerializer().serializeToString(copy)}</foreignObject>`
  const image = new Image()
  image.src = `data:image/svg+xml,${encodeURIComponent(`<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}">${inside}</svg>`)}`
  await image.decode()
  const canvas = Object.assign(document.createElement("canvas"), { width: 3 * width, height: 3 * height })
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height)
  canvas.toBlob((blob) => save(card, blob, "png"))
}
