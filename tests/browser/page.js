// Starts the player, and measures what the browser does to the page while it is hidden.

/** Gives a line to run.js. @type {(line: string) => void} */
const report = Reflect.get(window, 'report');

Reflect.set(window, 'Module', { arguments: [location.hash.slice(1)], print: report });

let since = { time: 0, frames: 0, timers: 0 };

function countFrame() {
  since.frames += 1;
  requestAnimationFrame(countFrame);
}

countFrame();
setInterval(() => (since.timers += 1), 10);
document.addEventListener('visibilitychange', () => {
  const { time, frames, timers } = since;
  since = { time: performance.now(), frames: 0, timers: 0 };
  report(JSON.stringify({ event: document.visibilityState, after_ms: Math.round(since.time - time), frames, timers }));
});
