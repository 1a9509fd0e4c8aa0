// Shows a figure in a shadow tree, where the notebook's styles cannot reach it, and plays its timeline.
if (!customElements.get("digitviz-figure")) {
  customElements.define("digitviz-figure", class extends HTMLElement {
    connectedCallback() {
      if (!this.shadowRoot) {
        const [picture, source] = this.parentNode.children
        this.attachShadow({ mode: "open" }).innerHTML = source.textContent
        picture.style.display = "none"
        if (this.shadowRoot.querySelector(".player")) this.startPlayer()
      }
      this.followTheme()
      this.looking = setInterval(() => this.followTheme(), 500) // no event tells of a new theme in every notebook
    }

    disconnectedCallback() {
      clearInterval(this.looking)
    }

    // Light text means a dark notebook.
    followTheme() {
      const green = getComputedStyle(this).color.match(/[\d.]+/g)?.[1]
      this.shadowRoot.querySelector("main").dataset.theme = green > 128 ? "dark" : "light"
    }

    startPlayer() {
      const [button, slider, label] = this.shadowRoot.querySelector(".player").children
      const frames = [...this.shadowRoot.querySelectorAll("[data-moment]")]
      let timer
      const show = (place) => {
        slider.value = place
        label.textContent = slider.ariaValueText = frames[place].dataset.moment
        frames.forEach((frame, other) => (frame.hidden = other !== place))
      }
      const stop = () => {
        timer = clearInterval(timer)
        button.textContent = "Play"
      }
      const play = () => {
        if (slider.value === slider.max) show(0)
        button.textContent = "Pause"
        timer = setInterval(() => {
          show(slider.valueAsNumber + 1)
          if (slider.value === slider.max) stop()
        }, Math.min(800, 5000 / frames.length))
      }
      button.onclick = () => (timer ? stop() : play())
      slider.oninput = () => (stop(), show(slider.valueAsNumber))
      slider.onkeydown = (event) => event.stopPropagation() // or the notebook would take the arrow keys
      show(slider.valueAsNumber)
    }
  })
}
