"""Train's views of how a network learns, each from the top of the screen to the bottom."""

import streamlit as st

from digitviz.ui import address, answers, controls, jobs, reading
from digitviz.ui.browser import show

from digitviz.figures import diagram
from digitviz.figures.toolkit.markup import action, answering, folded, lead, step
from digitviz.learning import questions
from digitviz.learning import step as slow_motion
from digitviz.learning.figures import questions as question_figures
from digitviz.learning.figures import step as step_figures
from digitviz.learning.step import MOST_STEPS, PHASES, RATES, Start
from digitviz.run import Run

STEP_EXPLAINED = folded(
    mathematics="The loss −ln <i>p</i> has the slope <i>δ</i> = <i>p</i> − <i>y</i> for the scores. A plain layer "
    "hands it back as <i>f</i>′(<i>z</i>) · <i>W</i><sup>T</sup><i>δ</i>, which is the chain rule, and its weights' "
    "gradient is <i>δ x</i><sup>T</sup>. Here each step is plain SGD on one image, whatever the network's own recipe: "
    "<i>W</i> ← <i>W</i> − rate · gradient. Real training takes the mean gradient of a batch.",
    misreading="“A blank gradient means that the unit is dead.” A ReLU that is off for this image may be on for the "
    "next. Only one that is off for every image is dead, and its tile stays blank through all the steps.",
)
QUESTIONS_EXPLAINED = folded(
    mathematics="Two recipes are trained from the same seeds, and read the same validation images. The standard error "
    "of their gap has two parts, from the seeds and from the images, whose squares add. A gap is called clear only "
    "if it is beyond Student's 95% limit for so few seeds.",
    misreading="“It helped here, so it helps.” Each answer is for one small network on one data set. Open the "
    "recipes, change what you doubt, and see whether the answer holds.",
)


def step_view(run: Run) -> None:
    with controls.row() as row:
        row.add(action("Step", step("moment", 1), main=True))
        moment = row.timeline("Quarter steps", "moment", range(len(PHASES) * MOST_STEPS), 0)
        run = run.at(row.slider(f"From {run.clock}", "epoch", run.epochs, run.epochs[0]))
        rate = row.slider("Rate", "step_rate", RATES, slow_motion.usual_rate(run))
        start = Start(row.number("First image", "example", len(slow_motion.sample(run))), rate)
    asked, phase, node = *slow_motion.split(moment), reading.chosen(run)
    steps = slow_motion.within_bounds(run, start, asked)
    now, outcome = slow_motion.step(run, start, steps), slow_motion.outcome(run, start, steps)
    units = slow_motion.unit_gradients(run, start, steps, node and node.layer, node and node.unit)

    show("story", step_figures.story(now, phase, outcome), steps < asked and step_figures.DIVERGED)
    left, right = st.columns([13, 7])
    with left:
        drawn = slow_motion.diagram(run, start, steps, phase, node)
        show("diagram", diagram.view(drawn, f"Image {now.example}", detail="weights change"))
    with right:
        so_far = slow_motion.descent(run, start, slow_motion.taken(steps, phase))
        show("phase", step_figures.of_phase(phase, now, units, outcome, so_far, node is not None))
    show("explained", STEP_EXPLAINED)


def questions_view(run: Run) -> None:
    name = address.one_of("question", questions.QUESTIONS, next(iter(questions.QUESTIONS)))
    question = questions.QUESTIONS[name]
    guess = address.one_of("guess", [*question.guesses, "none"], "")
    left, right = st.columns([3, 8], gap="medium")
    with left:
        show("questions", question_figures.menu(name))
        with controls.row() as row:
            seed = row.number("First seed", "first_seed", questions.SEED_LIMIT)
    answers.give(guesses=question.guesses)
    with right:
        if not guess:
            show("answer card", question_figures.asking(questions.asked(name)))
        elif found := jobs.on_request("Run the experiment", "ask", questions.answer, name, seed):
            answers.give(outcome=found.verdict.guess)
            show("answer card", answering("guess ask", question_figures.answer(found, guess)))
        else:
            show("answer card", lead(question.setting))
    show("explained", QUESTIONS_EXPLAINED)
