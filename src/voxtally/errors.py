"""Errors that a user can act on. Each message names the file and the cause."""


class VoxtallyError(Exception):
    """Base of every error that bad input causes."""


class AudioError(VoxtallyError):
    """The audio cannot be read."""


class ModelError(VoxtallyError):
    """The model cannot be loaded, or cannot do what was asked."""


class FormatError(VoxtallyError):
    """A table, timeline, subtitle file or manifest cannot be read or written."""
