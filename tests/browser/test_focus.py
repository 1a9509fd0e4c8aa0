"""A card that fills the screen can be read from the back row."""

FAULTS = """() => {
    const found = new Set(), top = document.querySelector(".stMainBlockContainer").getBoundingClientRect().top
    const spills = (box, slack) => box.scrollHeight > box.clientHeight + slack || box.scrollWidth > box.clientWidth + slack
    for (const box of document.querySelectorAll("html, .stMain, .stMainBlockContainer, [data-part=card]")) {
        if (spills(box, 1)) found.add(`overflow: ${box.dataset.name ?? "page"}`)
    }
    for (const element of document.querySelectorAll(".dv *:not(.st-key-figure-lecture *, option)")) {
        const words = [...element.childNodes].filter((node) => node.nodeType === 3).map((node) => node.data).join("").trim()
        if (!(words || element.matches("select, input, img")) || !element.checkVisibility({ visibilityProperty: true })) continue
        const [name, box] = [words.slice(0, 20) || element.tagName, element.getBoundingClientRect()]
        if (parseFloat(getComputedStyle(element).fontSize) < 24) found.add(`small: ${name}`)
        if (box.left < -1 || box.top < top - 1 || box.right > innerWidth + 1 || box.bottom > innerHeight + 1) found.add("off the screen")
        for (const frame of [element, element.parentElement]) {
            if (getComputedStyle(frame).overflowX === "hidden" && frame.scrollWidth > frame.clientWidth + 1) found.add(`clipped: ${name}`)
        }
    }
    return [...found]
}"""


def faults(page):
    """What overflows, is cut off, or is written smaller than 24 px."""
    return page.evaluate(FAULTS)
