"""An example plug-in. Importing it registers its parts."""

from speechlab_example import bands, centroid, limit

__all__ = ["bands", "centroid", "limit"]
