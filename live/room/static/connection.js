// Marks the page as lost when the socket is closed, or when the line has been silent: it speaks every second.
const SILENCE_MS = 6000;
const LOOK_MS = 250;
let socket;
let silentMs = 0; // counted in looks, so that a page that was itself stalled does not blame the line
let painting;

setInterval(() => {
  if (!socket && (socket = window.socket)) socket.onAny(() => (silentMs = 0));
  silentMs = document.hidden ? 0 : silentMs + LOOK_MS;
  const isLost = silentMs > SILENCE_MS || Boolean(window.did_handshake && !socket.connected);
  document.body.classList.toggle("is-lost", isLost);
}, LOOK_MS);

// The line waits for this before it sends more. A hidden page paints nothing.
window.painted = () => (painting ??= new Promise(requestAnimationFrame).then(() => (painting = null)));
