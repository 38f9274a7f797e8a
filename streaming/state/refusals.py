"""The errors for plans that cannot stream."""

from ...catalyst.errors import analysis_error


def cannot_stream(reason: str) -> Exception:
    """The error for an operator that no output mode can run."""
    return analysis_error("_LEGACY_ERROR_TEMP_3102", reason)


def wrong_mode(mode: str, what: str) -> Exception:
    """The error for something that another output mode could run."""
    message = f"The {mode} output mode is not supported for {what}."
    return analysis_error("STREAMING_OUTPUT_MODE.UNSUPPORTED_OPERATION", message)
