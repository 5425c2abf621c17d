"""Models to other languages: one JavaScript, C# or C file, generated from the Python."""

from flowband.export.exporting import Export, export_model
from flowband.export.fidelity import Fidelity

__all__ = ["Export", "Fidelity", "export_model"]
