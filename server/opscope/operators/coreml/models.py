"""The kinds of model that are no networks. Each is one operator."""

from opscope.operators.notation import Meanings

DOMAIN = "model"

MEANINGS = Meanings()
MEANINGS.define("linear", "glmRegressor glmClassifier", "X W* B*")
MEANINGS.define("arithmetic", "scaler imputer")
MEANINGS.define("normalization", "normalizer")
MEANINGS.define("reduction", "nonMaximumSuppression classConfidenceThresholding")
MEANINGS.define(
    "layout",
    "oneHotEncoder featureVectorizer dictVectorizer categoricalMapping arrayFeatureExtractor identity",
)
# What these have learned is not read, or is part of the operating system.
MEANINGS.define(
    "other",
    """supportVectorRegressor supportVectorClassifier treeEnsembleRegressor treeEnsembleClassifier
    bayesianProbitRegressor kNearestNeighborsClassifier itemSimilarityRecommender customModel linkedModel
    textClassifier wordTagger gazetteer wordEmbedding visionFeaturePrint audioFeaturePrint
    soundAnalysisPreprocessing serializedModel""",
    opaque=True,
)
MEANINGS.perform({"dense": "glmRegressor glmClassifier"})
