"""Moved to catalyst."""

from ..catalyst.zones import canonical_zone as canonical_zone
