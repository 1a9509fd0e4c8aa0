"""Which network a record is about."""

from digitviz.analysis.wording import counted
from digitviz.cache import Record
from digitviz.relatives import title
from digitviz.run import Run


class Subject(Record):
    network: str  # its name in an address
    title: str
    classes: tuple[str, ...]
    epoch: int | None  # None for the kept one
    circumstances: str  # such as " at epoch 0 with 2 units off"; blank for the run itself

    @property
    def full_title(self) -> str:
        return self.title + self.circumstances


def subject(run: Run) -> Subject:
    epoch = None if run.epoch == run.kept else run.epoch
    off = sum(len(units) for _, units in run.model.off)
    when = "" if epoch is None else f" at epoch {epoch}"
    ablated = f" with {counted(off, 'unit')} off" if off else ""
    return Subject(run.name, title(run), run.data.classes, epoch, when + ablated)
