from ._version import __version__ as __version__
from .core.elastic_net import ElasticNetPath as ElasticNetPath
from .core.elastic_net import elastic_net_path as elastic_net_path
from .core.estimators import WendaClassifier as WendaClassifier
from .core.estimators import WendaRegressor as WendaRegressor
from .core.feature_models import FeatureModels as FeatureModels
from .errors import InputError as InputError
