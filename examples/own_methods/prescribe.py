"""millbench run --method examples/own_methods/prescribe.py:TrimBending"""

from millbench import Advice


class TrimBending:
    """Tries steps of the last stand's bending on the predictor, and takes the smallest of the best."""

    def fit_to_predictor(self, line, training, predictor):
        self.bending, self.predict = f"f{line.stand_count}_bending_kn", predictor.predict

    def prescribe(self, segments, defective):
        def risk(step_kn):
            return self.predict(segments.assign(**{self.bending: segments[self.bending] + step_kn})).mean()

        return Advice({self.bending: min(sorted(range(-600, 601, 50), key=abs), key=risk)})
