// Play moves a slider on, a stop at a time, each once the last has been drawn. Any other tap ends it.
let playing = null // the slider's key
let playedAt = 0
let playTimer

const played = () => document.querySelector(`.dv [data-options][data-key="${playing}"]`)

// The address says where the slider stands before the screen does. It says nothing until a stop has been chosen.
const placeOf = (slider) => JSON.parse(slider.dataset.options).indexOf(query().get(slider.dataset.key))

function togglePlay(key) {
  if (playing) return stopPlaying()
  playing = key
  const slider = played()
  playTo(slider, (placeOf(slider) + 1) % (Number(slider.max) + 1), false) // Back undoes the whole of it
}

function stopPlaying() {
  playing = null
  clearTimeout(playTimer)
  showPlay()
}

function playTo(slider, place, replace) {
  playedAt = performance.now()
  taps.push(() => change([[slider.dataset.key, JSON.parse(slider.dataset.options)[place]]], { replace }))
  advance()
  showPlay()
}

function playOn() {
  clearTimeout(playTimer)
  if (!playing || !settled()) return
  const slider = played()
  if (!slider || placeOf(slider) === Number(slider.max)) return stopPlaying()
  const wait = playedAt + Math.min(Math.max(8000 / slider.max, 300), 900) - performance.now()
  if (wait > 0) playTimer = setTimeout(playOn, wait)
  else playTo(slider, placeOf(slider) + 1, true)
}

function showPlay() {
  for (const button of all("[data-play]")) button.textContent = button.dataset.play === playing ? "Pause" : "Play"
}
