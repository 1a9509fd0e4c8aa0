"""A run's numbers, ready for JSON."""

from dataclasses import asdict
from typing import Any

from digitviz.analysis.embedding import embed, usual_layer
from digitviz.analysis.mistakes import compare, confusion
from digitviz.analysis.report import validation_correct
from digitviz.analysis.responses import mean_active, score
from digitviz.analysis.units import activity
from digitviz.recipe import IMPORTED
from digitviz.run import Run


def figures(run: Run, linear: Run | None) -> dict[str, Any]:
    result, difference = score(run), compare(run, linear).difference if linear else None
    return {
        "name": run.name,
        "data": run.data.name,
        "recipe": None if run.recipe.architecture == IMPORTED else asdict(run.recipe),
        "parameters": run.model.size,
        "kept_epoch": None,
        **({f"kept_{run.clock}": run.kept} if run.history else {}),
        "validation_correct": validation_correct(run),
        "test_correct": result.correct,
        "test_size": result.total,
        "test_accuracy": result.share,
        "standard_error": result.error,
        "linear_test_correct": score(linear).correct if linear else None,
        "gap_to_linear": difference.mean if difference else None,
        "gap_standard_error": difference.error if difference and result.total > 1 else None,
        "layers": {layer.name: _layer(run, layer.name) for layer in run.model.hidden},
        "variance_kept": embed(run, usual_layer(run)).variance.tolist(),
        "classes": run.data.classes,
        "confusion": confusion(run).counts.tolist(),
    }


def _layer(run: Run, name: str) -> dict[str, Any]:
    found = activity(run, name)
    return {"dead": found.dead, "rare": found.rare, "active_per_image": mean_active(run, name).item()}
