"""The platforms that packages are made for."""

from .targets import TARGETS, Target, host

__all__ = ["TARGETS", "Target", "host"]
