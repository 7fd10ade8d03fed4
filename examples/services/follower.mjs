// A detector as an HTTP service, for Node.js 18 or later. It needs no package.
//
//     node examples/services/follower.mjs 8590
//     millbench vet examples/services/criteria.toml --service http://127.0.0.1:8590
//
// It alarms when an actuator strays from its command, and adapts after each coil that raised no alarm.
// follower.py is the same detector over MQTT.
import { createServer } from "node:http";

const SMOOTHING = 0.2, MARGIN = 1.5, KEPT_COILS = 200;
let commands = {}; // by actuator's channel: the channel of its command
let peaks = {}; // by actuator's channel: how far it strayed on each of the latest healthy coils
let coil = {};

const startCoil = (id) => (coil = { id, strayed: {}, peak: {}, limit: {}, worst: {} });

function follow(read) {
  for (const [channel, command] of Object.entries(commands)) {
    if (read(channel) == null || read(command) == null) continue; // a missing reading
    const before = coil.strayed[channel] ?? 0;
    coil.strayed[channel] = before + SMOOTHING * (read(channel) - read(command) - before);
    coil.peak[channel] = Math.max(coil.peak[channel] ?? 0, Math.abs(coil.strayed[channel]));
  }
}

function remember() {
  for (const [channel, peak] of Object.entries(coil.peak)) peaks[channel] = [...(peaks[channel] ?? []), peak].slice(-KEPT_COILS);
  startCoil(null);
}

const handlers = {
  line({ channels }) {
    const pairs = channels.map((name) => [name.replace("_command_m3h", "_flow_m3h").replace("_command", ""), name]);
    commands = Object.fromEntries(pairs.filter(([channel, name]) => channel !== name && channels.includes(channel)));
    peaks = {};
    startCoil(null);
  },
  training({ coil: id, time_s, values }) {
    if (id !== coil.id) remember(), startCoil(id);
    time_s.forEach((_, row) => follow((name) => values[name][row]));
  },
  learn: () => void remember(),
  coil({ coil: id }) {
    startCoil(id);
    for (const channel in peaks) coil.limit[channel] = MARGIN * Math.max(...peaks[channel], 1e-9);
  },
  sample({ values }) {
    follow((name) => values[name]);
    let score = 0, blamed = null;
    for (const channel in coil.limit) {
      const ratio = Math.abs(coil.strayed[channel] ?? 0) / coil.limit[channel];
      coil.worst[channel] = Math.max(coil.worst[channel] ?? 0, ratio);
      if (ratio > score) [score, blamed] = [ratio, channel];
    }
    return { score, alarm: score > 1, channel: blamed };
  },
  end() {
    const channels = Object.keys(coil.worst).sort((a, b) => coil.worst[b] - coil.worst[a]);
    if (!(coil.worst[channels[0]] > 1)) remember();
    return { channels };
  },
};

const server = createServer(async (request, response) => {
  const chunks = [];
  for await (const chunk of request) chunks.push(chunk);
  try {
    const message = JSON.parse(Buffer.concat(chunks));
    response.end(JSON.stringify({ number: message.number, ...handlers[message.type]?.(message) }));
  } catch (error) {
    response.writeHead(400).end(String(error));
  }
});
server.listen(Number(process.argv[2] ?? 8590), "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
