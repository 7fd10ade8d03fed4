"""A detector as an MQTT service. It needs only paho-mqtt, and a broker on this machine.

    python examples/services/follower.py 1883
    millbench vet examples/services/criteria.toml --service mqtt://127.0.0.1:1883

It alarms when an actuator strays from its command, and adapts after each coil that raised no alarm.
follower.mjs is the same detector over HTTP.
"""

import json
import sys
from collections import defaultdict, deque

from paho.mqtt.client import CallbackAPIVersion, Client

SMOOTHING, MARGIN, KEPT_COILS = 0.2, 1.5, 200


class Follower:
    """Has a function for each type of message."""

    def line(self, message):
        channels = message["channels"]
        pairs = ((name.replace("_command_m3h", "_flow_m3h").replace("_command", ""), name) for name in channels)
        self.commands = {channel: name for channel, name in pairs if channel != name and channel in channels}
        self.peaks = defaultdict(lambda: deque(maxlen=KEPT_COILS))  # on the latest healthy coils
        self._start(None)

    def training(self, message):
        if message["coil"] != self.id:
            self._remember()
            self._start(message["coil"])
        for row in zip(*message["values"].values(), strict=True):
            self._follow(dict(zip(message["values"], row, strict=True)))

    def learn(self, message):
        self._remember()

    def coil(self, message):
        self._start(message["coil"])
        self.limits = {channel: MARGIN * max(*peaks, 1e-9) for channel, peaks in self.peaks.items()}

    def sample(self, message):
        self._follow(message["values"])
        ratios = {channel: abs(self.strayed[channel]) / limit for channel, limit in self.limits.items()}
        blamed = max(ratios, key=ratios.get)
        return {"score": ratios[blamed], "alarm": ratios[blamed] > 1, "channel": blamed}

    def end(self, message):
        worst = {channel: self.peak.get(channel, 0) / limit for channel, limit in self.limits.items()}
        if max(worst.values()) <= 1:
            self._remember()
        return {"channels": sorted(worst, key=worst.get, reverse=True)}

    def _start(self, coil_id):
        self.id, self.strayed, self.peak = coil_id, defaultdict(float), {}

    def _follow(self, values):
        for channel, command in self.commands.items():
            if values[channel] is not None and values[command] is not None:  # None is a missing reading
                self.strayed[channel] += SMOOTHING * (values[channel] - values[command] - self.strayed[channel])
                self.peak[channel] = max(self.peak.get(channel, 0), abs(self.strayed[channel]))

    def _remember(self):
        for channel, peak in self.peak.items():
            self.peaks[channel].append(peak)
        self._start(None)

    def answer(self, payload):
        message = json.loads(payload)
        handle = getattr(self, message["type"], lambda _: None)
        return json.dumps({"number": message["number"], **(handle(message) or {})})


if __name__ == "__main__":
    follower, client = Follower(), Client(CallbackAPIVersion.VERSION2)
    client.on_connect = lambda *_: client.subscribe("millbench/vet/message")
    client.on_message = lambda _, __, message: client.publish("millbench/vet/answer", follower.answer(message.payload))
    client.connect("127.0.0.1", int(sys.argv[1]) if len(sys.argv) > 1 else 1883)
    client.loop_forever()
