"""How does a network read an image?"""

import streamlit as st

from digitviz.ui import address, answers, controls, jobs, reading
from digitviz.ui.browser import show
from digitviz.ui.page import open_page

from digitviz.analysis.curves import learning_curves
from digitviz.analysis.gallery import sample_gallery, usual_image
from digitviz.analysis.report import facts, markdown
from digitviz.figures import curves, overview
from digitviz.figures.toolkit.markup import folded, heading, note, side_by_side
from digitviz.relatives import linear_for
from digitviz.run import Run

EXPLAINED = folded(
    mathematics="A plain layer turns its input <i>x</i> into <i>f</i>(<i>Wx</i> + <i>b</i>). The last gives a score "
    "<i>z</i> for each class, and softmax makes probabilities of them: <i>p<sub>k</sub></i> = e<sup><i>z<sub>k</sub>"
    "</i></sup> / Σ e<sup><i>z<sub>j</sub></i></sup>. The loss is −ln <i>p</i> of the right class. A share <i>s</i> "
    "of <i>n</i> test images has the standard error √(<i>s</i>(1 − <i>s</i>) / <i>n</i>).",
    misreading="“It scores higher than the linear network, so it is better.” On other test images both scores would "
    "move. A gap means something only when it is more than about twice its paired standard error, and rests on "
    "more than a handful of images.",
)


def overview_page(run: Run) -> None:
    image = address.index("image", len(run.test), usual_image(run.data))
    show("introduction", overview.introduction(facts(run), sample_gallery(run)))
    reading.test_image(run, image)

    above_the_button = st.container()
    linear: Run | None = run
    if run.data.one_set:  # there are no images to train one on
        linear = None
    elif linear_for(run) != run.recipe:
        linear = jobs.trained("Train a linear network to compare it with", linear_for(run), run.data)
    found = facts(run, linear)
    answers.give(share=found.score.share, job=None)
    with above_the_button:
        show(
            "facts",
            heading("How good is it?"),
            overview.headlines(found),
            side_by_side(overview.layers(found), overview.data(found)),
            curves.learning(learning_curves(run, linear))
            if run.history
            else note(f"This network was trained elsewhere, so it has no learning curves. {run.origin}"),
        )
    show("report", overview.report(found), EXPLAINED)
    with controls.row() as row:
        row.download("Download the report", f"{run.name}.md", lambda: markdown(run, linear))


open_page(__file__, overview_page)
