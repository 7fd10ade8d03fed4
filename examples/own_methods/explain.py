"""millbench run --method examples/own_methods/explain.py:OneAtATime"""

import pandas as pd


class OneAtATime:
    """How far the predicted chance of a defect falls when one feature is put back to its sound median."""

    def fit_to_predictor(self, line, training, predictor):
        self.usual, self.predict = training.features[~training.defective].median(), predictor.predict

    def explain(self, segments):
        mended = {name: self.predict(segments.assign(**{name: self.usual[name]})) for name in segments}
        return pd.DataFrame(mended).rsub(self.predict(segments), axis=0)
