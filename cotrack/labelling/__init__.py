"""Label a folder of clips from a few labels, or from example images."""

from cotrack.labelling.features import Resources
from cotrack.labelling.jobs import Labelling, adapt, apply_model, label
from cotrack.labelling.model import Model, load_model, save_model

__all__ = ["Labelling", "Model", "Resources", "adapt", "apply_model", "label", "load_model", "save_model"]
