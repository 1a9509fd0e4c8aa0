"""What happens if you train it differently?"""

from functools import partial

import streamlit as st

from digitviz.ui import address, answers, browser, catalog, controls, jobs, upload_forms
from digitviz.ui.browser import show
from digitviz.ui.page import network_in, open_page
from digitviz.ui.recipe_form import recipe_form

from digitviz.analysis import checks, grid, report
from digitviz.analysis.curves import MOST_RUNS, compared, together
from digitviz.analysis.responses import score
from digitviz.analysis.training import result, so_far
from digitviz.errors import UserError
from digitviz.figures import curves, training
from digitviz.figures.toolkit.markup import Html, action, do, folded, note
from digitviz.importing.networks import export
from digitviz.learning.screens import questions_view, step_view
from digitviz.relatives import command, linear_for, stand_in
from digitviz.run import Run
from digitviz.server import limits
from digitviz.training import script

EXPLAINED = folded(
    mathematics="Each step takes a batch of images, finds the gradient <i>g</i> of their mean loss, and moves the "
    "weights against it. Plain SGD is <i>W</i> ← <i>W</i> − rate · <i>g</i>. Momentum and Adam average the recent "
    "gradients first. The seed decides the initial weights and the batches, so a recipe always gives the same run.",
    misreading="“I tried ten settings and kept the best test score.” That score is now too high, since the test "
    "images helped to choose it. Choose on validation images, and look at the test score once.",
)


def stand_in_note(start: Run) -> Html | None:
    words = f"{start.name} was trained elsewhere, so these settings start from {stand_in(start)}."
    return note(words) if stand_in(start) else None


def kept_runs() -> list[Run]:
    return catalog.still_there(address.text("runs").split(",")[-MOST_RUNS:])


def recipe_view(run: Run) -> None:
    start = network_in("start") or run
    left, right = st.columns([4, 7], gap="medium")
    with left:
        with controls.row("recipe") as form:
            recipe, data = recipe_form(form, start)
        trained = None if form.problems else catalog.find_trained(recipe, data)
        # The button is there whatever was typed, so that a press that follows a correction at once still finds it.
        show("train", action("Train it again" if trained else "Train", do("train"), main=True), training.questions())

    with right:
        show("stand-in", stand_in_note(start))
        if form.problems:
            raise UserError(" ".join(form.problems))
        work = jobs.training(recipe, data)
        answers.give(job=None if trained else ("Train it", "train"))
        browser.on("train", lambda _: jobs.start(work))
        if jobs.follow(work, lambda progress: training.live(so_far(recipe, data, progress))):
            return
        if trained and jobs.collect(work):
            names = [each.name for each in compared(kept_runs() or [start], trained)]
            browser.amend({"runs": tuple(names)})
            if trained.name != run.name:
                browser.amend({"net": trained.name, "start": start.name})
        shown = compared(kept_runs(), trained)
        others = together(*shown) if len(shown) > 1 else None
        if trained:
            show("result", training.result(result(trained, start), others))
            answers.give(share=score(trained).share)
            downloads(trained)
        else:
            show("result", training.untrained(command(recipe)), others and curves.together(others))
        if recipe.architecture != "linear":
            found = jobs.on_request("Run two quick checks", "checks", checks.check, recipe, data, main=False)
            show("checks", found and training.checked(found))
    show("explained", EXPLAINED)


def downloads(run: Run) -> None:
    linear = catalog.find_trained(linear_for(run), run.data)
    with controls.row("downloads") as row:
        row.download("Download the weights", f"{run.name}.safetensors", partial(export, run))
        row.download("The report", f"{run.name}.md", partial(report.markdown, run, linear))
        row.download("A PyTorch script", "train.py", partial(script.script, run))
        row.download("The script's images", script.images_name(run), partial(script.images_file, run))


def grid_view(run: Run) -> None:
    start = network_in("start") or run
    left, right = st.columns([4, 7], gap="medium")
    with left, controls.row("recipe") as form:
        recipe, data = recipe_form(form, start)
    with right:
        show("question", training.GRID_QUESTION)
        show("stand-in", stand_in_note(start))
        if form.problems:
            raise UserError(" ".join(form.problems))
        candidates = limits.shortened(grid.recipes(recipe, data), data)
        limits.admit(candidates, data)
        show("shortened", training.shortened(candidates[0].epochs, recipe.epochs))
        if found := jobs.on_request(f"Train {len(candidates)} networks", "grid", grid.search, tuple(candidates), data):
            show("grid", training.grid(found))
    show("explained", EXPLAINED)


VIEWS = {
    "recipe": ("Will this recipe learn?", recipe_view),
    "step": ("What does one step do?", step_view),
    "questions": ("What helps it learn?", questions_view),
    "grid": ("Which width and rate?", grid_view),
    "network": ("What is in your network?", upload_forms.network_form),
    "data": ("Can it learn your data?", upload_forms.data_form),
}

open_page(__file__, controls.views(VIEWS))
