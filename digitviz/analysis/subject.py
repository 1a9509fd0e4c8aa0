"""Which network a record is about."""

from digitviz.cache import Record
from digitviz.relatives import title
from digitviz.run import Run


class Subject(Record):
    network: str  # its name in an address
    title: str
    classes: tuple[str, ...]
    epoch: int | None  # None for the kept one
    circumstances: str  # such as " at epoch 0 with 2 units off"; blank for the run itself
    clock: str  # what `epoch` counts
    train_word: str  # for the images on which activity is measured: "training", or "test" if there are no others

    @property
    def full_title(self) -> str:
        return self.title + self.circumstances


def subject(run: Run) -> Subject:
    epoch = None if run.epoch == run.kept else run.epoch
    return Subject(run.name, title(run), run.data.classes, epoch, run.circumstances, run.clock, run.data.train_word)
