class TosailError(Exception):
    """A failure, whose message names the file or layer, the cause and the remedy."""


class FallbackError(TosailError):
    """A layer would run on the CPU, against `require_npu=True`."""


class TosailWarning(UserWarning):
    """A layer runs on the CPU, or the program may be worse than expected."""
