"""Estimators for scikit-learn, with its parameter and attribute names.

Each also takes `device`, as nearfar's functions do. `n_jobs` counts threads, and None means all.
"""

try:
    from sklearn.utils.validation import validate_data as _  # noqa: F401
except ImportError as error:
    raise ImportError(
        "nearfar.estimators needs scikit-learn 1.6 or later: pip install 'scikit-learn>=1.6'"
    ) from error

from ._isomap import Isomap
from ._kmeans import KMeans, TimeSeriesKMeans
from ._kmedoids import KMedoids
from ._neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors
from ._pca import PCA

__all__ = [
    "PCA",
    "Isomap",
    "KMeans",
    "KMedoids",
    "KNeighborsClassifier",
    "KNeighborsRegressor",
    "NearestNeighbors",
    "TimeSeriesKMeans",
]

# Pickles then name nearfar.estimators.KMeans and the like.
for _name in __all__:
    globals()[_name].__module__ = __name__
