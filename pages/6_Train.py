"""What happens if you train it differently?"""

from functools import partial
from typing import Any

import streamlit as st

from digitviz.ui import address, bring, controls, jobs, shelf
from digitviz.ui.page import network_in, open_page
from digitviz.ui.recipe_form import recipe_form
from digitviz.ui.screen import say, show

from digitviz.analysis import report
from digitviz.errors import UserError
from digitviz.experiments import checks, grid, limits
from digitviz.experiments.questions import QUESTIONS
from digitviz.experiments.relatives import linear_for
from digitviz.figures import training
from digitviz.figures.markup import folded, lead
from digitviz.importing.networks import export
from digitviz.recipe import DEFAULT
from digitviz.run import Run
from digitviz.training.script import script

EXPLAINED = folded(
    mathematics="Each step takes a batch of images, finds the gradient <i>g</i> of their mean loss, and moves the "
    "weights against it. Plain SGD is <i>W</i> ← <i>W</i> − rate · <i>g</i>. Momentum and Adam average the recent "
    "gradients first. The seed decides the initial weights and the batches, so a recipe always gives the same run.",
    misreading="“I tried ten settings and kept the best test score.” That score is now too high, since the test "
    "images helped to choose it. Choose on validation images, as the Grid does, and look at the test score once.",
)


def ask(changes: dict[str, Any]) -> None:
    address.update({"net": st.query_params.get("net", ""), "start": DEFAULT, **changes}, keep=False)
    st.session_state.asked = True


def recipe_view(run: Run) -> None:
    start = network_in("start") or run
    left, right = st.columns([4, 7], gap="medium")
    with left:
        recipe, data = recipe_form(start)
        trained = shelf.find_trained(recipe, data)
        pressed = jobs.asked("Train it again" if trained else "Train", jobs.training(recipe, data))
        say(lead("Or ask, of the 8×8 network:"))
        with controls.row():
            for question, changes in QUESTIONS.items():
                st.button(question, on_click=ask, args=[changes])

    with right:
        if pressed or st.session_state.pop("asked", False):
            jobs.start_training(recipe, data)
        if fresh := jobs.follow_training(recipe, data, partial(training.live, recipe, data)):
            address.update({"net": fresh.name, "start": start.name})
            st.rerun()
        if jobs.is_waiting(jobs.training(recipe, data)):
            return
        if trained:
            show("result", training.result(trained, start))
            downloads(trained)
        else:
            say(training.untrained(recipe))
        limits.admit([recipe], data)
        if recipe.architecture != "linear":
            key, check = ("checks", recipe, data.fingerprint), lambda tell: checks.check(recipe, data)
            if found := jobs.on_request("Run two quick checks", key, check, "secondary"):
                show("checks", training.checked(found))
    say(EXPLAINED)


def downloads(run: Run) -> None:
    linear = shelf.find_trained(linear_for(run), run.data)
    with controls.row():
        st.download_button("Download the weights", partial(export, run), f"{run.name}.safetensors", on_click="ignore")
        st.download_button("The report", partial(report.markdown, run, linear), f"{run.name}.md", on_click="ignore")
        st.download_button("A PyTorch script", partial(script, run), "train.py", on_click="ignore")


def grid_view(run: Run) -> None:
    start = network_in("start") or run
    left, right = st.columns([4, 7], gap="medium")
    with left:
        recipe, data = recipe_form(start)
    with right:
        if recipe.architecture == "linear":
            raise UserError("A linear network has no width or rate to choose. Choose mlp or cnn as the architecture.")
        candidates = grid.recipes(recipe, data)
        limits.admit(candidates, data)
        summary = st.container()
        search = partial(grid.search, candidates, data)
        found = jobs.on_request(f"Train {len(candidates)} networks", ("grid", recipe, data.fingerprint), search)
        with summary:
            show("grid", training.grid(found, start))
    say(EXPLAINED)


VIEWS = {
    "recipe": ("Recipe", recipe_view),
    "grid": ("Grid", grid_view),
    "network": ("Your network", bring.network_form),
    "data": ("Your data", bring.data_form),
}

open_page(__file__, controls.views(VIEWS))
