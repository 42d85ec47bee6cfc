"""A two-layer network."""

from .model import TwoLayerNet

__all__ = ["TwoLayerNet"]
