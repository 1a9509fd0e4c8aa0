"""One image under attack, beside the same image with random noise."""

import numpy as np

from digitviz.analysis.attacks import STEPS, attack, with_noise
from digitviz.analysis.subject import Subject, subject
from digitviz.cache import Record, recorded
from digitviz.run import Run

METHODS = {"fgsm": "FGSM: one step", "pgd": f"PGD: {STEPS['pgd']} steps"}
GUESSES = {"neither": "Neither", "attack": "Only the attack", "noise": "Only the noise", "both": "Both"}
USUAL_EPSILON = 0.1


class Answer(Record):
    """How one network reads one image."""

    network: str  # its title
    image: np.ndarray
    probabilities: np.ndarray

    @property
    def label(self) -> int:
        return int(self.probabilities.argmax())

    @property
    def confidence(self) -> float:
        return float(self.probabilities.max())


class Fooling(Record):
    subject: Subject
    name: str  # of the image
    label: int  # its class; for a drawing, what it was read as
    method: str
    epsilon: float
    target: int | None
    before: Answer
    attacked: Answer
    noisy: Answer
    others: list[tuple[Answer, Answer]]  # other networks, on the image and on the attacked one

    def change(self, result: Answer) -> np.ndarray:
        """From −1 to 1, such that image + epsilon × change = result."""
        return (result.image - self.before.image) / (self.epsilon or 1)

    def fools(self, result: Answer) -> bool:
        return result.label != self.label

    @property
    def outcome(self) -> str:
        """The guess that is right."""
        if self.fools(self.attacked):
            return "both" if self.fools(self.noisy) else "attack"
        return "noise" if self.fools(self.noisy) else "neither"

    @property
    def remark(self) -> str:
        """What the two answers alone would hide."""
        classes = self.subject.classes
        if self.fools(self.before):
            return f"It misread this {classes[self.label]} before any change."
        if self.target == self.label:
            overshot = " It went too far." if self.fools(self.attacked) else ""
            return f"The target is the image's own class, so the attack tries to help.{overshot}"
        if self.epsilon and not self.change(self.attacked).any():
            return "The gradient gives the attack no way to go. That does not make the network safe."
        if self.target not in (None, self.attacked.label):
            return f"The attack did not reach its target, {classes[self.target or 0]}."
        return "" if self.fools(self.attacked) else "A larger ε may do it."


def _answer(run: Run, image: np.ndarray) -> Answer:
    return Answer(subject(run).full_title, image, run.predict(image[None])[0])


def fool(
    run: Run,
    image: np.ndarray,
    name: str,
    method: str,
    epsilon: float,
    target: int | None,
    *others: Run,
    label: int | None = None,
) -> Fooling:
    """An image without a label is pushed away from what it is read as."""
    before = _answer(run, image)
    label = before.label if label is None else label
    aim = np.array([label if target is None else target])
    (attacked,) = attack(run.model, image[None], aim, epsilon, STEPS[method], targeted=target is not None)
    results = _answer(run, attacked), _answer(run, with_noise(image, epsilon))
    elsewhere = [(_answer(other, image), _answer(other, attacked)) for other in others]
    return Fooling(subject(run), name, label, method, epsilon, target, before, *results, elsewhere)


@recorded
def fool_test_image(run: Run, index: int, method: str, epsilon: float, target: int | None, *others: Run) -> Fooling:
    one = run.test[[index]]
    return fool(run, one.images[0], f"Test image {index}", method, epsilon, target, *others, label=int(one.labels[0]))
