// The player of an inspected utterance. The sound keeps the time; without one, the browser's clock does.
const [sound, mouth, crops, play, speed, readout, cursor, rail] =
  ["sound", "mouth", "crops", "play", "speed", "readout", "cursor", "rail"].map((id) => document.getElementById(id));
const data = JSON.parse(document.getElementById("frames").textContent);
const scroller = rail.closest(".scroll");
let now = 0;
let stopAt = null; // null while it is paused
let lastTick = 0;
let nextTick = 0;

function nearest(times, time) {
  const after = times.findIndex((other) => other > time);
  if (after < 0) return times.length - 1;
  return after > 0 && time - times[after - 1] < times[after] - time ? after - 1 : after;
}

function show() {
  cursor.style.left = `${(100 * now) / data.duration}%`;
  const frame = nearest(data.times, now);
  const states = Object.entries(data.states).map(([stream, names]) => `${stream}: ${names[frame]}`);
  readout.textContent = `${now.toFixed(2)} s.` + (states.length ? ` Best state of ${states.join(", of ")}` : "");
  if (mouth) {
    const crop = nearest(data.mouthTimes, now);
    const left = (crop % data.cropsInARow) * mouth.width;
    const top = Math.floor(crop / data.cropsInARow) * mouth.height;
    mouth.getContext("2d").drawImage(crops, -left, -top);
  }
}

// Scrolls the cursor to the middle once it has left the view, or gone under the rows' names.
function follow() {
  const { left } = cursor.getBoundingClientRect();
  const [first, last] = [scroller.querySelector(".name"), scroller].map((each) => each.getBoundingClientRect().right);
  if (left < first || left > last) scroller.scrollLeft += left - (first + last) / 2;
}

function tick() {
  now = sound ? sound.currentTime : now + (speed.value * (performance.now() - lastTick)) / 1000;
  lastTick = performance.now();
  if (now >= stopAt || sound?.ended) pauseAt(stopAt);
  else if (sound?.paused) pauseAt(now); // By the browser, as for a media key.
  else nextTick = requestAnimationFrame(tick);
  show();
  follow();
}

function pauseAt(time) {
  [now, stopAt] = [Math.max(0, Math.min(time, data.duration)), null];
  cancelAnimationFrame(nextTick);
  sound?.pause();
  play.textContent = "Play";
  show();
}

function playBetween(start, end) {
  [now, stopAt, lastTick] = [start, end, performance.now()];
  if (sound) {
    sound.currentTime = start;
    // A pause that comes before the sound has started rejects this promise.
    sound.play().catch(() => {});
  }
  play.textContent = "Pause";
  cancelAnimationFrame(nextTick);
  nextTick = requestAnimationFrame(tick);
}

function playOn() {
  playBetween(now < data.duration ? now : 0, data.duration);
}

function obeyControls() {
  if (sound) sound.playbackRate = Number(speed.value);
  for (const chart of document.querySelectorAll(".chart")) {
    const lines = chart.querySelectorAll("polyline");
    chart.querySelectorAll("input").forEach((box, at) => {
      lines[at].setAttribute("visibility", box.checked ? "visible" : "hidden");
    });
  }
}

play.onclick = () => (stopAt === null ? playOn() : pauseAt(now));
if (sound) sound.onplay = () => stopAt === null && !sound.paused && playOn();
document.addEventListener("change", obeyControls);

for (const track of document.querySelectorAll(".track")) {
  track.onclick = (event) => {
    const word = event.target.closest(".words .box");
    const { left, width } = track.getBoundingClientRect();
    if (word) playBetween(Number(word.dataset.start), Number(word.dataset.end));
    else pauseAt((data.duration * (event.clientX - left)) / width);
  };
}

document.addEventListener("keydown", (event) => {
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!direction || event.altKey || event.ctrlKey || event.metaKey || !event.target.matches("body, button")) return;
  event.preventDefault();
  const times = mouth ? data.mouthTimes : data.times;
  pauseAt(times[nearest(times, now) + direction] ?? now);
  follow();
});

// After Back, the browser restores the controls without a change event, some only after pageshow.
window.addEventListener("pageshow", () => {
  obeyControls();
  setTimeout(obeyControls);
  show();
});
window.addEventListener("pagehide", () => pauseAt(now));
