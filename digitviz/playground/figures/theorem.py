"""Why a fixed shuffle costs a dense network nothing: the proof, its live check, and many seeds."""

import numpy as np

from digitviz.analysis.strips import ImageStrip
from digitviz.analysis.wording import counted
from digitviz.cache import drawn
from digitviz.figures import strips
from digitviz.figures.toolkit.charts import Axis, Plot, key, signed
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import Html, answering, card, join, lead, note, side_by_side, strong, tag
from digitviz.figures.toolkit.palette import ACCENT, SECOND
from digitviz.figures.toolkit.pixels import Scale, picture
from digitviz.figures.training import shortened
from digitviz.playground.seeds import ManySeeds
from digitviz.playground.shuffle import ROUNDING, MatchedStart, Products

_PROOF = [
    "<b>Theorem.</b> Let <i>P</i> be a permutation matrix. A network whose first layer is dense, trained on images "
    "<i>Px</i> from weights <i>WP</i><sup>T</sup>, has at every step the same outputs as one trained on <i>x</i> "
    "from <i>W</i>, if both get the same batches.",
    "<b>1.</b> <i>P</i><sup>T</sup><i>P</i> = <i>I</i>, so (<i>WP</i><sup>T</sup>)(<i>Px</i>) = <i>Wx</i>. Every later "
    "value is the same, and so is the error <i>δ</i> that comes back to the first layer.",
    "<b>2.</b> Its gradient is <i>δ</i>(<i>Px</i>)<sup>T</sup> = (<i>δx</i><sup>T</sup>)<i>P</i><sup>T</sup>: the "
    "old one, shuffled. An optimiser treats every weight alike, so the relation holds after the step too. ∎",
    "Initial weights are drawn independently from one distribution, so <i>WP</i><sup>T</sup> is as likely a start as "
    "<i>W</i>. A fresh start on shuffled images is the same experiment.",
]
PROOF = card("proof", "The proof", tag("div.maths", [tag("p", Html(line)) for line in _PROOF]))


@drawn
def same_sum(found: Products) -> Html:
    return lead(
        f"A unit adds up weight × pixel, and a sum has no order. Unit {found.unit} gets ",
        strong(signed(found.sums[0], ".6f")),
        " from the natural image, and with its weights shuffled too, ",
        strong(signed(found.sums[1], ".6f")),
        " from the shuffled one.",
    )


@drawn
def products(found: Products) -> Figure:
    weights, terms = Scale.for_weights(found.weights), Scale.for_weights(found.products)
    rows = [
        (
            tag("h4", name),
            tag(
                "div.sum",
                (picture(found.pixels[row], "pixels"), "×", weights.picture(found.weights[row], "weights"), "="),
                terms.picture(found.products[row], "products"),
                tag("span", "sum ", strong(signed(found.sums[row], ".6f"))),
            ),
        )
        for row, name in enumerate(["Pixels × weights = products", "Both shuffled in the same way"])
    ]
    numbers = [("natural product", "shuffled product"), *found.products.reshape(2, -1).T.tolist()]
    title = f"Unit {found.unit} on test image {found.index}"
    return card("products", title, rows, weights.legend("Weights"), about=found.network, rows=numbers)


@drawn
def matched(found: MatchedStart) -> Html:
    steps, (natural, shuffled) = np.arange(1, len(found.gaps) + 1), found.losses.T
    x = Axis("Step", 0, len(steps), "d")
    losses = Plot(x, Axis("Batch loss", 0, 1.05 * found.losses.max()))
    powers = np.log10(found.gaps.clip(1e-17))
    gaps = Plot(x, Axis("Gap in batch loss", -17.3, max(powers.max() + 0.5, -6), "log"))
    if found.agrees:
        verdict = lead(
            strong("✓ The two runs agree"),
            f" in all {len(steps):,} steps. Their losses differ by at most {found.gaps.max():.1e}, and their first "
            f"layers end at most {found.weight_gap:.1e} apart: the rounding of sums taken in another order.",
        )
    else:
        verdict = lead(
            strong(f"The two runs agree for {counted(found.agreeing, 'step')}"),
            f", to within {ROUNDING:g}. A computer rounds a sum differently in another order, and this recipe is so "
            "unstable that it magnifies the rounding until the runs part. The theorem is about exact sums.",
        )
    return answering(
        "check",
        verdict,
        side_by_side(
            card(
                "matched",
                "Two runs, step by step",
                losses.draw(
                    [losses.line(steps, natural, ACCENT, "thick"), losses.line(steps, shuffled, SECOND, "thin")]
                ),
                key(("natural, from W", ACCENT, "solid"), ("shuffled, from W[:, perm], drawn thin", SECOND, "solid")),
                about=found.recipe,
                rows=[("step", "natural", "shuffled", "gap"), *zip(steps, natural, shuffled, found.gaps, strict=True)],
            ),
            card(
                "matched-gap",
                "Their gap",
                gaps.draw(gaps.dots(np.column_stack([steps, powers]), ACCENT, 4)),
                note("Both run in double precision, of about 16 digits. No gap at all is drawn at 1e-17."),
                about=found.recipe,
            ),
        ),
    )


def before_seeds(natural: ImageStrip, shuffled: ImageStrip, stand_in: str, epochs: int, usual_epochs: int) -> Html:
    return join(
        lead("One seed proves little. Train from many, on each kind of image: will the two piles of scores differ?"),
        stand_in and note(f"Each is {stand_in}, since your network was trained elsewhere."),
        shortened(epochs, usual_epochs),
        side_by_side(tag("div", strips.images(natural, "Natural")), tag("div", strips.images(shuffled, "Shuffled"))),
    )


@drawn
def seeds(found: ManySeeds) -> Html:
    both, gap = np.concatenate([found.natural, found.shuffled]), found.difference
    width = int(np.ptp(both)) // 24 + 1  # images in one column of dots
    x = Axis(f"Test images right, of {found.total:,}", both.min() - width, both.max() + width, "d")
    tallies = [np.bincount((scores - both.min()) // width) for scores in (found.natural, found.shuffled)]
    plot = Plot(x, Axis("Seeds", 0, max(int(tally.max()) for tally in tallies) + 1, "d"))

    def chart(name: str, scores: np.ndarray, tally: np.ndarray, colour: str) -> Html:
        columns = both.min() + np.repeat(np.arange(len(tally)), tally) * width + (width - 1) / 2
        heights = np.concatenate([np.arange(1, count + 1) for count in tally])
        marks = [
            plot.line([scores.mean()] * 2, [0, plot.y.high], "var(--text)", "dotted"),
            plot.dots(np.column_stack([columns, heights]), colour, 9),
        ]
        return tag("div", tag("h4", f"{name}: mean {scores.mean():,.2f}"), plot.draw(marks))

    if gap.error:
        interval = f"standard error {gap.error:.2f}, 95% interval {' to '.join(map(signed, found.interval))}"
    else:
        interval = "the same for each of these seeds, so its spread is unknown"
    return answering(
        "train-seeds",
        lead(
            f"Over {len(found.natural)} seeds each way, the shuffle changes the mean by ",
            strong(f"{signed(gap.mean)} images"),
            tag("small", f" ({interval})"),
            f": {found.verdict}.",
        ),
        card(
            "seeds",
            "A dot for each seed",
            side_by_side(
                chart("Natural", found.natural, tallies[0], ACCENT),
                chart("Shuffled", found.shuffled, tallies[1], SECOND),
            ),
            about=found.recipe,
            rows=[
                ("seed", "natural", "shuffled"),
                *zip(range(len(found.natural)), found.natural, found.shuffled, strict=True),
            ],
        ),
    )
