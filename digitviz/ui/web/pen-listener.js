// Gives pen.js a way to run one fragment of the page.
export default function ({ parentElement, setTriggerValue }) {
  parentElement.closest(".st-key-pen-listener").send = (value) => setTriggerValue("strokes", value)
}
