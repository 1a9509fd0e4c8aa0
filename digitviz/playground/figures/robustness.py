"""Attacks on many images: accuracy against epsilon, and transfer between networks."""

from digitviz.analysis.statistics import Score
from digitviz.cache import drawn
from digitviz.figures.toolkit.charts import Axis, Bar, Plot, bars, headline, key, score_bar
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import Html, card, note, tag
from digitviz.figures.toolkit.palette import ACCENT, MUTED, SECOND
from digitviz.playground.robustness import Robustness, Transfer

LOOKS = [("var(--warning)", "dotted"), (SECOND, "dashed"), (ACCENT, "solid"), ("var(--text)", "solid")]


@drawn
def curves(found: Robustness, epsilon: float) -> Figure:
    """With the scores at one of its epsilons picked out."""
    across = Axis("ε: the most that a pixel may change", 0, 1.02 * found.epsilons[-1])
    plot = Plot(across, Axis("Read correctly", 0, 1, "%"))
    place, chosen = found.epsilons.index(epsilon), found.networks[found.chosen]

    def line(scores: list[Score], colour: str, style: str) -> Html:
        shares = [score.share for score in scores]
        return plot.line(found.epsilons, shares, colour, style) + plot.dots([(epsilon, shares[place])], colour, 11)

    looks, names = LOOKS[: len(found.networks)], list(found.networks)
    marks = [plot.line([epsilon] * 2, [0, 1], MUTED, "thin"), line(found.noisy, MUTED, "thick")]
    marks += [line(scores, *look) for scores, look in zip(found.scores, looks, strict=True)]
    if len(names) == len(LOOKS):  # there are only three kinds of line
        points = [(each, score.share) for each, score in zip(found.epsilons, found.scores[-1], strict=True)]
        marks.append(plot.dots(points, looks[-1][0], 9))
        names[-1] += " (with a dot at each ε)"
    height = found.noisy[-2].share
    flag = tag("span.flag.noise", "noise", style=f"--side:{90 if height > 0.5 else -90}%")
    every = {**dict(zip(found.networks, found.scores, strict=True)), f"{chosen} with noise": found.noisy}
    rows = [
        (each, *(scores[at].correct for scores in every.values()), found.noisy[at].total)
        for at, each in enumerate(found.epsilons)
    ]
    return card(
        "robustness",
        f"Accuracy under {found.method.upper()}",
        tag("p", f"At ε = {epsilon:g}, {chosen} reads ", headline(found.score_at(epsilon)), "."),
        plot.draw(marks, plot.pin(found.epsilons[-2], height, flag)),
        key(*((name, *look) for name, look in zip(names, looks, strict=True))),
        note(
            f"On {found.images}, each network under its own attack, with no target. The broad grey line is {chosen} "
            f"with random noise: {found.noisy[place].correct:,} right at this ε. {found.remark}"
        ),
        about=chosen,
        rows=[("epsilon", *every, "out of"), *rows],
    )


@drawn
def transfer(found: Transfer) -> Figure:
    names, places = found.networks, range(len(found.networks))

    def bar(attacked: int, reader: int) -> Bar:
        return score_bar(names[reader], found.shares[attacked][reader], LOOKS[reader][0])

    def group(attacked: int) -> Html:
        others = [bar(attacked, reader) for reader in places if reader != attacked]
        title = f"What fools {names[attacked]} also fools"
        return tag("div.transfer", tag("h4", title), bars(others, most=1))

    rows = [
        (names[attacked], names[reader], share.total, share.correct)
        for attacked in places
        for reader, share in enumerate(found.shares[attacked])
    ]
    words = note(
        f"{found.method.upper()} at ε = {found.epsilon:g} on {found.images}, with 95% intervals. Each bar is a "
        "share of the images that both networks read correctly, and on which the attack on the first one worked."
    )
    return card(
        "transfer",
        "Does what fools one fool the others?",
        [map(group, places), words] if len(names) > 1 else note("No other network here gets the same images."),
        about=names[found.chosen],
        rows=[("attacked", "shown to", "fool the first", "fool both"), *rows],
    )
