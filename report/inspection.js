// The player of an inspected utterance. The sound keeps the time; without one, the browser's clock does.
const [sound, mouth, crops, play, speed, readout, cursor, rail] =
  ["sound", "mouth", "crops", "play", "speed", "readout", "cursor", "rail"].map((id) => document.getElementById(id));
const data = JSON.parse(document.getElementById("frames").textContent);
let now = 0;
let stopAt = null; // null while it is paused
let lastTick = 0;

function nearest(times, time) {
  const after = times.findIndex((other) => other > time);
  if (after < 0) return times.length - 1;
  return after > 0 && time - times[after - 1] < times[after] - time ? after - 1 : after;
}

function show() {
  cursor.style.left = `${(100 * now) / data.duration}%`;
  const frame = nearest(data.times, now);
  const states = Object.entries(data.states).map(([stream, names]) => `${stream}: ${names[frame]}`);
  readout.textContent = `${now.toFixed(2)} s. Best state of ${states.join(", of ")}`;
  if (mouth) {
    const crop = nearest(data.mouthTimes, now);
    const left = (crop % data.cropsInARow) * mouth.width;
    const top = Math.floor(crop / data.cropsInARow) * mouth.height;
    mouth.getContext("2d").drawImage(crops, -left, -top);
  }
}

function tick() {
  if (stopAt === null) return;
  now = sound ? sound.currentTime : now + (speed.value * (performance.now() - lastTick)) / 1000;
  lastTick = performance.now();
  if (now >= stopAt || sound?.ended) pauseAt(stopAt);
  else requestAnimationFrame(tick);
  show();
  const scroller = rail.closest(".scroll");
  const beyond = cursor.getBoundingClientRect().left - scroller.getBoundingClientRect().right;
  if (beyond > 0) scroller.scrollLeft += beyond + scroller.clientWidth / 2;
}

function pauseAt(time) {
  [now, stopAt] = [time, null];
  sound?.pause();
  play.textContent = "Play";
  show();
}

function playBetween(start, end) {
  const wasPaused = stopAt === null;
  [now, stopAt, lastTick] = [start, end, performance.now()];
  if (sound) {
    sound.currentTime = start;
    // A pause that comes before the sound has started rejects this promise.
    sound.play().catch(() => {});
  }
  play.textContent = "Pause";
  if (wasPaused) requestAnimationFrame(tick);
}

play.onclick = () => (stopAt === null ? playBetween(now < data.duration ? now : 0, data.duration) : pauseAt(now));
speed.onchange = () => sound && (sound.playbackRate = Number(speed.value));

for (const track of document.querySelectorAll(".track")) {
  track.onclick = (event) => {
    const word = event.target.closest(".words .box");
    const { left, width } = track.getBoundingClientRect();
    if (word) playBetween(Number(word.dataset.start), Math.min(Number(word.dataset.end), data.duration));
    else pauseAt((data.duration * (event.clientX - left)) / width);
  };
}

for (const chart of document.querySelectorAll(".chart")) {
  const lines = chart.querySelectorAll("polyline");
  chart.querySelectorAll("input").forEach((box, at) => {
    box.onchange = () => lines[at].setAttribute("visibility", box.checked ? "visible" : "hidden");
  });
}

window.addEventListener("load", show);
