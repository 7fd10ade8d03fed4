"""millbench run --method examples/own_methods/predict.py:Forest"""

from sklearn.ensemble import ExtraTreesClassifier


class Forest:
    def __init__(self, trees=50, random_state=0):
        self.model = ExtraTreesClassifier(trees, min_samples_leaf=5, random_state=random_state)

    def fit_segments(self, line, training, validation):
        self.model.fit(training.features, training.defective)

    def predict(self, segments):
        return self.model.predict_proba(segments)[:, 1]
