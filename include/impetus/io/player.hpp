// Generated from web/ by cmake/embed_player.cmake. Edit those files, and run it again.
#pragma once

#include <string_view>

// clang-format off
namespace impetus::detail {

inline constexpr std::string_view player_html =
R"player(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{{title}}</title>
<style>
{{style}}
</style>
</head>
<body>
<header>
  {{index}}
  <h1>{{title}}</h1>
  <p>{{text}}</p>
</header>
<main>
  <section class="scenes">{{scenes}}</section>
  <div id="controls" hidden>
    <button id="play" type="button">Play</button>
    <input id="scrub" type="range" min="0" max="1" step="0.001" value="0" aria-label="Time">
    <output id="clock" aria-live="off"></output>
    <select id="speed" aria-label="Speed">
      <option value="0.1">0.1×</option>
      <option value="0.25">0.25×</option>
      <option value="0.5">0.5×</option>
      <option value="1" selected>1×</option>
      <option value="2">2×</option>
      <option value="4">4×</option>
    </select>
    <label><input id="loop" type="checkbox"> Loop</label>
  </div>
  <p class="note" id="scene-hint" hidden>
    <span id="coverage"></span>
    <span class="mouse">
      <span data-spatial="true">Drag a 3D scene to turn it, with Shift to move it, and scroll to zoom.</span>
      <span data-spatial="false">Drag a flat scene to move it. Click it, then scroll to zoom.</span>
      Keys: Tab chooses a figure, then the arrows, +, − and 0. Space plays.
    </span>
    <span class="touch">
      <span data-spatial="true">Swipe sideways to turn a scene.</span>
      Two fingers zoom and move it.
    </span>
  </p>
  <section class="tables">{{tables}}</section>
  <section class="plots">{{plots}}</section>
  <p class="note" id="plot-hint" hidden>
    <span class="mouse">Scroll up on a plot to zoom, and drag to move it. Click a name in its legend to hide that series.</span>
    <span class="touch">Pinch a plot to zoom. Tap a point to read it, or a name in the legend to hide that series.</span>
  </p>
</main>
<div id="tip" hidden></div>
<script id="data" type="application/json">{{data}}</script>
<script>
{{script}}
</script>
</body>
</html>
)player";

inline constexpr std::string_view player_css =
R"player(:root {
  color-scheme: light dark;
  --page: #f4f5f7;
  --card: #fff;
  --ink: #20242c;
  --faint: #5f6775;
  --edge: #dde0e6;
  --accent: #1f68bd;
  --link: #1f68bd;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #12151a;
    --card: #1b1f27;
    --ink: #e4e7ec;
    --faint: #9aa3b2;
    --edge: #2e3440;
    --link: #7db4f5;
  }
}
* { box-sizing: border-box; }
[hidden] { display: none !important; }
body {
  max-width: 1180px;
  margin: 0 auto;
  padding: clamp(8px, 2vw, 24px);
  background: var(--page);
  color: var(--ink);
  font: 16px/1.45 system-ui, sans-serif;
  overflow-wrap: anywhere;
}
a { color: var(--link); }
:focus-visible { outline: 2px solid var(--link); outline-offset: 1px; }
h1 { margin: 0; font-size: clamp(1.3rem, 3.5vw, 1.9rem); }
header p { margin: 4px 0 16px; max-width: 85ch; color: var(--faint); }
section { display: grid; gap: 12px; }
.scenes { grid-template-columns: repeat(auto-fit, minmax(min(100%, 280px), 1fr)); }
.plots { grid-template-columns: repeat(auto-fill, minmax(min(100%, 420px), 1fr)); }
figure, #controls, #tip {
  margin: 0;
  background: var(--card);
  border: 1px solid var(--edge);
  border-radius: 10px;
}
figure { position: relative; padding: 10px; min-width: 0; }
.tables figure { margin-bottom: 12px; overflow-x: auto; }
table { border-collapse: collapse; white-space: nowrap; font-variant-numeric: tabular-nums; }
th, td { padding: 3px 12px; border-bottom: 1px solid var(--edge); text-align: right; }
figcaption { font-weight: 600; }
canvas { display: block; width: 100%; aspect-ratio: 5 / 4; max-height: 52vh; }
canvas, .plot svg { touch-action: pan-y; user-select: none; -webkit-user-select: none; }
canvas, .plot svg.moved { cursor: grab; }
canvas.moved, .plot svg.moved { touch-action: none; }
.reset { position: absolute; top: 6px; right: 6px; min-height: 30px; font-size: 0.8rem; cursor: pointer; }
.entry { cursor: pointer; pointer-events: all; }
.entry[aria-checked="false"] { opacity: 0.55; text-decoration: line-through; }
main > .note { margin: 8px 0 12px; }
.touch { display: none; }
@media (pointer: coarse) {
  .touch { display: inline; }
  .mouse { display: none; }
}
.note { margin: 0; font-size: 0.8rem; color: var(--faint); }
.plot svg { display: block; width: 100%; height: auto; color: var(--ink); }
.plot .paper { fill: transparent; }
#controls {
  position: sticky;
  top: 6px;
  bottom: 6px;
  z-index: 1;
  display: flex;
  flex-wrap: wrap;
  gap: 2px 10px;
  align-items: center;
  margin: 8px 0 0;
  padding: 6px 10px;
}
button, select {
  min-height: 38px;
  border: 1px solid var(--edge);
  border-radius: 7px;
  background: var(--card);
  color: inherit;
  font: inherit;
}
#play { flex: none; width: 4.4em; border: 0; background: var(--accent); color: #fff; cursor: pointer; }
#scrub { flex: 1 1 150px; min-width: 0; min-height: 30px; accent-color: var(--accent); }
#clock { flex: 0 1 7.5em; text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
#tip { position: fixed; z-index: 2; width: max-content; max-width: 90vw; padding: 5px 9px; font-size: 0.85rem; white-space: pre-line; pointer-events: none; }
)player";

inline constexpr std::string_view player_js =
R"player("use strict";

// The same as series_color, in io/plot.hpp.
const COLORS = ["#2f7ed8", "#e8710a", "#1a9e77", "#d6457a", "#8e6bd8", "#b8960b", "#2aa7bd", "#858b96"];

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let k = 0; k < text.length; k++) bytes[k] = text.charCodeAt(k);
  return bytes.buffer;
}

function format(value, digits) {
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  return size !== 0 && (size < 1e-3 || size >= 1e7) ? rounded.toExponential() : String(rounded);
}

// The last index that `time` has reached among rising or falling times, and how far it is toward the next.
function locate(times, time) {
  const sign = times.at(-1) < times[0] ? -1 : 1;
  let low = 0;
  for (let high = times.length; high - low > 1; ) {
    const middle = (low + high) >> 1;
    if (sign * (times[middle] - time) <= 0) low = middle;
    else high = middle;
  }
  const part = (time - times[low]) / (times[low + 1] - times[low]);
  return [low, part > 0 ? Math.min(part, 1) : 0];
}
)player"
R"player(// Turns the wheel, a mouse, fingers and keys on a figure into changes of its view, in CSS pixels.
// `view` has zoom(factor, x, y), pan(dx, dy), drag(dx, dy), reset(), redraw(), takesWheel(event) and
// `moved`, which says whether a reset would change anything.
class Gestures {
  static scrolledAt = -Infinity;

  constructor(element, view) {
    Object.assign(this, { element, view, pointers: new Map() });
    this.button = element.parentElement.appendChild(document.createElement("button"));
    Object.assign(this.button, { type: "button", className: "reset", textContent: "Reset view", hidden: true });
    this.button.onclick = element.ondblclick = () => {
      this.change(() => view.reset());
      element.focus({ preventScroll: true });
    };
    element.tabIndex = 0;
    const on = (type, listener) => element.addEventListener(type, listener, { passive: false });
    on("pointerdown", (event) => event.button !== 2 && this.pointers.set(event.pointerId, event));
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, (event) => this.pointers.delete(event.pointerId));
    addEventListener("pointermove", (event) => this.move(event));
    // One finger may scroll the page, but two belong to the figure.
    on("touchmove", (event) => event.targetTouches.length > 1 && event.cancelable && event.preventDefault());
    on("wheel", (event) => this.wheel(event));
    on("keydown", (event) => this.key(event));
  }

  change(action) {
    action();
    this.button.hidden = !this.view.moved;
    this.view.redraw();
  }

  move(event) {
    const last = this.pointers.get(event.pointerId);
    if (!last) return;
    this.pointers.set(event.pointerId, event);
    const other = [...this.pointers.values()].find((each) => each !== event);
    const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
    const from = (end) => Math.hypot(end.clientX - other.clientX, end.clientY - other.clientY) || 1;
    this.change(() => {
      if (other) {
        this.view.zoom(from(event) / from(last), (last.clientX + other.clientX) / 2, (last.clientY + other.clientY) / 2);
        this.view.pan(dx / 2, dy / 2);
      } else {
        this.view[event.shiftKey || event.buttons === 4 ? "pan" : "drag"](dx, dy);
      }
    });
  }

  wheel(event) {
    const pixels = event.deltaY * [1, 40, 400][event.deltaMode];
    // A figure that scrolls under the pointer does not catch the wheel.
    const scrolling = event.timeStamp - Gestures.scrolledAt < 250;
    if (!event.ctrlKey && (scrolling || !this.view.takesWheel(event))) return;
    event.preventDefault();
    // A pinch on a touchpad comes as small steps with Ctrl.
    const gain = event.ctrlKey && Math.abs(pixels) < 40 ? 4 : 1;
    this.change(() => this.view.zoom(Math.exp((-gain * pixels) / 400), event.clientX, event.clientY));
  }

  key(event) {
    const step = { ArrowLeft: [30, 0], ArrowRight: [-30, 0], ArrowUp: [0, 30], ArrowDown: [0, -30] }[event.key];
    const factor = { "+": 1.25, "=": 1.25, "-": 0.8 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(step || factor || event.key === "0")) return;
    event.preventDefault();
    const box = this.element.getBoundingClientRect();
    this.change(() => {
      if (step) this.view[event.shiftKey ? "pan" : "drag"](...step);
      else if (factor) this.view.zoom(factor, box.x + box.width / 2, box.y + box.height / 2);
      else this.view.reset();
    });
  }
}
addEventListener("scroll", (event) => (Gestures.scrolledAt = event.timeStamp));
)player"
R"player(const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const along = (point, factor, direction) => point.map((p, axis) => p + factor * direction[axis]);

// A parallel projection of the box that reaches `half` from `middle`. Dragging turns a scene in space
// and moves a flat one.
class Camera {
  constructor(canvas, { spatial, up, half, middle }, redraw) {
    Object.assign(this, { canvas, spatial, up, half, middle, redraw });
    this.reset();
    this.gestures = new Gestures(canvas, this);
  }

  reset() {
    Object.assign(this, { yaw: 0.5, pitch: 0.4, magnification: 1, shift: [0, 0], moved: false });
    this.canvas.classList.remove("moved");
  }

  // A flat scene leaves the wheel to the page until it is clicked.
  takesWheel() {
    return this.spatial || this.moved || document.activeElement === this.canvas;
  }

  // The point under the pointer stays there.
  zoom(factor, clientX, clientY) {
    const box = this.canvas.getBoundingClientRect();
    const before = this.magnification;
    this.magnification = clamp(before * factor, 0.1 * Math.max(...this.half, 1e-6), 1e4);
    const growth = this.magnification / before;
    this.pan(...[clientX - box.x, clientY - box.y].map((at, k) => (at - this.center[k]) * (1 - growth)));
    // A finger then moves a flat scene, and no longer scrolls the page.
    this.canvas.classList.toggle("moved", !this.spatial);
  }

  pan(dx, dy) {
    this.shift = [this.shift[0] + dx, this.shift[1] + dy];
    this.moved = true;
  }

  drag(dx, dy) {
    if (!this.spatial) return this.pan(dx, dy);
    this.yaw -= dx / 150;
    this.pitch = clamp(this.pitch + dy / 150, -Math.PI / 2, Math.PI / 2);
    this.moved = true;
  }

  // Fits the scene to the canvas, whose size is in CSS pixels.
  aim(width, height) {
    this.axes = [[1, 0, 0], [0, 1, 0], [0, 0, 1]];
    const longest = Math.max(...this.half) || 1;
    let reach = this.half.map((half) => Math.max(half, 0.05 * longest));
    if (this.spatial) {
      const [up, front, side] = [0, 1, 2].map((k) => this.axes[(this.up + k) % 3]);
      const toward = along(front.map((c) => c * Math.cos(this.yaw)), Math.sin(this.yaw), side);
      const eye = along(toward.map((c) => c * Math.cos(this.pitch)), Math.sin(this.pitch), up);
      const right = cross(up, toward);
      this.axes = [right, cross(eye, right), eye];
      reach = Array(2).fill(Math.max(longest, 0.85 * Math.hypot(...this.half)));
    }
    this.scale = (this.magnification * Math.min((width - 40) / reach[0], (height - 48) / reach[1])) / 2;
    this.center = [width / 2 + this.shift[0], height / 2 - 6 + this.shift[1]];
  }

  // Pixels, and a depth that grows toward the viewer.
  project(place) {
    const point = this.middle.map((c, axis) => place[axis] - c);
    const [right, up, eye] = this.axes;
    return [this.center[0] + this.scale * dot(point, right), this.center[1] - this.scale * dot(point, up), dot(point, eye)];
  }
}
)player"
R"player(// Draws one animation. Its coordinates run from -1 to 1 along the longest axis.
class Scene {
  constructor(data, canvas) {
    Object.assign(this, data, { canvas, pen: canvas.getContext("2d"), count: data.names.length });
    this.bodies = new Float32Array(bytesOf(data.bodies)); // x, y, z and radius of each body in each frame
    this.middle = [0, 0, 0];
    this.isCrowd = this.count > 100;
    if (this.isCrowd && this.walls.length === 0 && !this.periods.some(Boolean)) this.fitToBulk();
    this.camera = new Camera(canvas, this, () => this.show(this.time));
    this.hasColor = data.colors.map((color) => CSS.supports("color", color));
    this.colors = data.colors.map((color, i) => (this.hasColor[i] ? color : COLORS[i % COLORS.length]));
    this.sprites = new Map();
  }

  // A few escapers must not shrink the crowd to a blob. The view keeps nine tenths of it on each axis,
  // and all bodies that have names.
  fitToBulk() {
    const stride = Math.ceil(this.times.length / 20);
    const frames = [...this.times.keys()].filter((k) => k % stride === 0);
    const places = (i) => frames.map((frame) => this.body(i, frame)).filter((body) => !Number.isNaN(body[0]));
    const all = this.names.flatMap((_, i) => places(i));
    const named = this.names.flatMap((name, i) => (name ? places(i) : []));
    const ranges = [0, 1, 2].map((axis) => {
      const sorted = Float32Array.from(all, (body) => body[axis]).sort();
      const kept = [0.05, 0.95].map((part) => sorted[Math.floor(part * sorted.length)]);
      return named.reduce(([low, high], body) => [Math.min(low, body[axis]), Math.max(high, body[axis])], kept);
    });
    const half = ranges.map(([low, high]) => 0.55 * (high - low));
    if (!(Math.max(...half) > 0 && Math.max(...half) < 0.6)) return;
    Object.assign(this, { half, middle: ranges.map(([low, high]) => (low + high) / 2) });
    const note = this.canvas.parentElement.appendChild(document.createElement("p"));
    Object.assign(note, { className: "note", textContent: "The view is fitted to the crowd. Zoom out to see every body." });
  }

  static sphere(color) {
    const sprite = Object.assign(document.createElement("canvas"), { width: 256, height: 256 });
    const pen = sprite.getContext("2d");
    const light = pen.createRadialGradient(92, 84, 6, 116, 112, 150);
    light.addColorStop(0, "#ffffffb0");
    light.addColorStop(0.45, "#ffffff00");
    light.addColorStop(1, "#00000060");
    pen.arc(128, 128, 127, 0, 2 * Math.PI);
    for (pen.fillStyle of [color, light]) pen.fill();
    return sprite;
  }

  // Body i, a part of the way from one frame to the next. It is NaN where the body does not exist.
  body(i, frame, part = 0) {
    const k = 4 * (frame * this.count + i);
    const next = k + 4 * this.count;
    const data = this.bodies;
    const blend = (c) => data[k + c] + (part * (data[next + c] - data[k + c]) || 0);
    const wrap = (c) => blend(c) - (this.periods[c] * Math.round(blend(c) / this.periods[c]) || 0);
    return [wrap(0), wrap(1), wrap(2), blend(3)];
  }

  // Whether the short way between two points crosses a face of the periodic box.
  wraps(a, b) {
    return this.periods.some((period, c) => period > 0 && Math.abs(a[c] - b[c]) > period / 2);
  }

  show(time) {
    this.time = time;
    const { canvas, pen, camera } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    const pixels = [width, height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) [canvas.width, canvas.height] = pixels;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, height);
    pen.lineCap = pen.lineJoin = "round";
    pen.imageSmoothingQuality = this.isCrowd ? "low" : "high";
    pen.font = "13px system-ui, sans-serif";
    this.ink = getComputedStyle(canvas).color;
    camera.aim(width, height);

    const [frame, part] = locate(this.times, time);
    const bodies = this.names.map((_, i) => this.body(i, frame, part));
    const points = bodies.map((body) => camera.project(body));
    this.labels = [];
    if (this.spatial || this.periods.some(Boolean)) this.drawBox();
    for (const wall of this.walls) this.drawWall(...wall);
    if (this.trail > 0) this.drawTrails(frame, bodies);
    for (const link of this.rods) this.drawLink(link, bodies, points, false);
    for (const link of this.springs) this.drawLink(link, bodies, points, true);
    this.drawBodies(bodies, points, width, height);
    this.drawLabels(width, height);
    this.drawRuler(height);
  }

  stroke(points, color, width, alpha) {
    const { pen } = this;
    Object.assign(pen, { strokeStyle: color, lineWidth: width, globalAlpha: alpha });
    pen.beginPath();
    for (const [x, y] of points) pen.lineTo(x, y);
    pen.stroke();
    pen.globalAlpha = 1;
  }

  drawBox() {
    const corner = (bits) => this.camera.project(this.half.map((h, axis) => this.middle[axis] + (bits & (1 << axis) ? h : -h)));
    this.pen.fillStyle = this.ink;
    for (let axis = 0; axis < 3; axis++) {
      for (let bits = 0; bits < 8; bits++) {
        if (!(bits & (1 << axis))) this.stroke([corner(bits), corner(bits | (1 << axis))], this.ink, 1, bits ? 0.12 : 0.4);
      }
      const [x, y] = corner(1 << axis);
      if (this.spatial) this.labels.push(["xyz"[axis], x, y, 3]);
    }
  }

  // A line in the plane, with shade behind it, or a square in space.
  drawWall(normal, point) {
    const foot = normal.map((n) => n * dot(point, normal));
    let corners;
    if (this.spatial) {
      const side = cross(normal, Math.abs(normal[0]) < 0.7 ? [1, 0, 0] : [0, 1, 0]);
      const u = side.map((c) => c / Math.hypot(...side));
      corners = [[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]].map(([a, b]) => along(along(foot, a, u), b, cross(normal, u)));
    } else {
      corners = [[-50, 0], [50, 0], [50, -50], [-50, -50]].map(([a, b]) => along(along(foot, a, [-normal[1], normal[0], 0]), b, normal));
    }
    this.stroke(corners.map((c) => this.camera.project(c)), this.ink, 1.5, 0.6);
    Object.assign(this.pen, { fillStyle: this.ink, globalAlpha: 0.09 });
    this.pen.fill();
    this.pen.globalAlpha = 1;
  }

  // A trail fades in steps. A crowd's trails get fewer points and steps, so that playing stays smooth.
  drawTrails(frame, bodies) {
    const sign = this.times.at(-1) < this.times[0] ? -1 : 1;
    const [first] = locate(this.times, this.time - sign * this.trail);
    const stride = Math.max(1, Math.ceil(((frame - first) * this.count) / 6000));
    const steps = this.isCrowd ? 1 : 8;
    for (let i = 0; i < this.count; i++) {
      const places = [bodies[i]];
      for (let k = frame - (frame % stride); k >= first; k -= stride) {
        const place = this.body(i, k);
        if (this.wraps(place, places.at(-1))) break;
        places.push(place);
      }
      const path = places.map((place) => this.camera.project(place));
      const length = Math.ceil(path.length / steps);
      for (let step = 0; step < steps; step++) {
        const piece = path.slice(step * length, (step + 1) * length + 1);
        this.stroke(piece, this.colors[i], steps > 1 ? 1.8 : 1, steps > 1 ? 0.75 * (1 - step / steps) : 0.3);
      }
    }
  }

  drawLink([body, other], bodies, points, coiled) {
    const anchored = Array.isArray(other);
    if (!anchored && this.wraps(bodies[body], bodies[other])) return;
    const [a, b] = [points[body], anchored ? this.camera.project(other) : points[other]];
    const [dx, dy] = [b[0] - a[0], b[1] - a[1]];
    const length = Math.hypot(dx, dy);
    const path = [a];
    const bends = coiled && length > 0 ? (this.springs.length > 20 ? 6 : 20) : 0;
    for (let k = 0; k < bends + 2 && bends > 0; k++) {
      const end = k === 0 || k > bends;
      const s = 0.14 + 0.72 * (end ? Math.sign(k) : (k - 0.5) / bends);
      const across = end ? 0 : ((k % 2 ? 1 : -1) * Math.min(6, length / 5)) / length;
      path.push([a[0] + s * dx - across * dy, a[1] + s * dy + across * dx]);
    }
    this.stroke([...path, b], this.ink, 1.5, 0.7);
    if (anchored) this.stroke([b, [b[0] + 0.01, b[1]]], this.ink, 7, 1);
  }

  drawBodies(bodies, points, width, height) {
    const { pen } = this;
    const order = [...points.keys()].filter((i) => !Number.isNaN(points[i][0]));
    if (this.spatial) order.sort((i, j) => points[i][2] - points[j][2]);
    const least = !this.isCrowd ? 5 : this.count > 1000 ? 1.1 : 1.8;
    for (const i of order) {
      const [x, y] = points[i];
      const size = bodies[i][3] * this.camera.scale;
      // The specks of a crowd are translucent and of one color, so that its density shows.
      const isSpeck = this.isCrowd && size < least && !this.names[i];
      const color = isSpeck && !this.hasColor[i] ? COLORS[0] : this.colors[i];
      const r = Math.max(this.names[i] ? 5 : least, size);
      if (x < -r || y < -r || x > width + r || y > height + r) continue;
      // Each sprite takes 256 kB.
      if (r >= 5 && (this.sprites.has(color) || this.sprites.size < 256)) {
        if (!this.sprites.has(color)) this.sprites.set(color, Scene.sphere(color));
        pen.drawImage(this.sprites.get(color), x - r, y - r, 2 * r, 2 * r);
      } else {
        Object.assign(pen, { fillStyle: color, globalAlpha: isSpeck ? 0.55 : 1 });
        pen.beginPath();
        pen.arc(x, y, r, 0, 2 * Math.PI);
        pen.fill();
        pen.globalAlpha = 1;
      }
      if (this.names[i]) this.labels.push([this.names[i], x, y, r, i]);
    }
  }

  // Each takes the first corner of its body that is free, and is left out if none is.
  drawLabels(width, height) {
    const { pen } = this;
    const rank = (label) => label[4] ?? this.count;
    this.written = [];
    pen.fillStyle = this.ink;
    for (const [text, x, y, r] of this.labels.sort((a, b) => rank(a) - rank(b)).slice(0, 500)) {
      const [w, h, gap] = [pen.measureText(text).width, 14, 0.8 * r + 2];
      const corners = [[gap, -gap - h], [gap, gap], [-gap - w, -gap - h], [-gap - w, gap]];
      const place = corners.map(([dx, dy]) => [x + dx, y + dy, x + dx + w, y + dy + h]).find(([left, top, right, bottom]) => {
        const inside = left >= 0 && top >= 0 && right <= width && bottom <= height - 16;
        return inside && this.written.every((other) => right < other[0] || left > other[2] || bottom < other[1] || top > other[3]);
      });
      if (!place) continue;
      this.written.push(place);
      pen.fillText(text, place[0], place[3] - 3);
    }
  }

  drawRuler(height) {
    const perPixel = this.unit / this.camera.scale;
    const power = 10 ** Math.floor(Math.log10(90 * perPixel));
    const length = power * ([5, 2].find((factor) => factor * power <= 90 * perPixel) ?? 1);
    const [end, y] = [4 + length / perPixel, height - 6];
    this.stroke([[4, y - 4], [4, y], [end, y], [end, y - 4]], this.ink, 1, 0.7);
    this.pen.fillStyle = this.ink;
    this.pen.fillText(`${format(length, 1)} ${this.lengthUnit}`, end + 7, y + 2);
  }
}
)player"
R"player(// One axis of a plot, which can be zoomed. Its ticks follow the rules of io/scale.hpp.
class Axis {
  constructor(data) {
    Object.assign(this, data);
    [this.log, this.least, this.most, this.from, this.to] = data.scale;
    this.reset();
  }

  reset() {
    [this.low, this.high] = [this.least, this.most];
  }

  get moved() {
    return this.low !== this.least || this.high !== this.most;
  }

  pixel(value) {
    return this.from + (this.to - this.from) * (((this.log ? Math.log10(value) : value) - this.low) / (this.high - this.low));
  }

  // The view never leaves the whole range, and keeps a thousand last places of its numbers.
  show(low, span) {
    if (span >= (this.most - this.least) * (1 - 1e-9)) return this.reset();
    this.low = clamp(low, this.least, this.most - span);
    this.high = this.low + span;
  }

  zoom(factor, pixel) {
    const before = this.high - this.low;
    const finest = Math.max(1e-6 * (this.most - this.least), 2e-13 * Math.max(Math.abs(this.low), Math.abs(this.high)));
    const span = Math.max(before / factor, Math.min(before, finest));
    this.show(this.low + (before - span) * clamp((pixel - this.from) / (this.to - this.from), 0, 1), span);
  }

  pan(pixels) {
    const span = this.high - this.low;
    this.show(this.low - (span * pixels) / (this.to - this.from), span);
  }

  // The ends of the view, as values.
  get ends() {
    return [this.low, this.high].map((end) => (this.log ? 10 ** end : end));
  }

  // What the labels leave out, where the range is narrow beside its values.
  get offset() {
    const [low, high] = this.ends;
    if (!(Math.min(Math.abs(low), Math.abs(high)) >= 1e4 * (high - low))) return 0;
    const unit = 10 ** Math.ceil(Math.log10(high - low));
    return Math.round((low / 2 + high / 2) / unit) * unit;
  }

  get caption() {
    const { offset } = this;
    const shift = offset === 0 ? "" : ` ${offset > 0 ? "-" : "+"} ${format(Math.abs(offset), 15)}`;
    return this.label + shift + (this.unit && ` (${this.unit})`);
  }

  // 1, 2 or 5 times a power of ten apart, and at least `finest`.
  static multiples(low, high, finest = 0) {
    const power = 10 ** Math.floor(Math.log10((high - low) / 7));
    const step = Math.max(finest, power * ([1, 2, 5].find((factor) => high - low <= 7 * factor * power) ?? 10));
    const first = Math.ceil(low / step);
    return Array.from({ length: 8 }, (_, k) => (first + k) * step).filter((value) => value <= high);
  }

  // A pixel and a label for each.
  get ticks() {
    const [low, high] = this.ends;
    const { offset } = this;
    const decades = this.log ? this.high - this.low : 0;
    let values = Axis.multiples(low - offset, high - offset);
    if (decades >= 1) {
      const powers = Axis.multiples(decades < 2.2 ? this.low - 1 : this.low, this.high, 1);
      values = powers.flatMap((power) => (decades < 2.2 ? [1, 2, 5] : [1]).map((factor) => factor * 10 ** power));
      values = values.filter((value) => value >= low);
    }
    return values.filter((value) => value <= high - offset).map((value) => [this.pixel(value + offset), format(value, 7)]);
  }

  // A value, with the digits that the view resolves.
  reading(value) {
    const [low, high] = this.ends;
    const extra = Math.max(0, Math.ceil(Math.log10(Math.abs(value) / (high - low))));
    return `${this.label} = ${format(value, Math.min(17, 5 + extra))} ${this.unit}`.trim();
  }
}
)player"
R"player(// Adds hovering, a cursor, zooming and a legend that hides series to a plot that is already drawn.
class Plot {
  static mostDrawn = 20000;
  static count = 0;

  constructor(data, svg, tip) {
    Object.assign(this, { svg, tip, x: new Axis(data.x), y: new Axis(data.y) });
    this.drawn = svg.querySelector(".axes");
    this.axes = this.drawn;
    this.curves = data.series.map((series, k) => this.curve(series, k));
    this.line = this.add("line", { y1: this.y.to, y2: this.y.from, stroke: "currentColor", opacity: 0.45, display: "none" });
    this.ring = this.add("circle", { r: 6, fill: "none", stroke: "currentColor", "stroke-width": 1.5, display: "none" });
    this.clip = `frame${Plot.count++}`;
    const frame = { x: this.x.from, y: this.y.to, width: this.x.to - this.x.from, height: this.y.from - this.y.to };
    this.add("rect", frame, this.add("clipPath", { id: this.clip }));
    svg.setAttribute("role", "group");
    for (const entry of svg.querySelectorAll(".entry")) this.makeSwitch(entry, this.curves[entry.dataset.series]);
    this.gestures = new Gestures(svg, this);
    svg.onpointermove = svg.onpointerdown = (event) => this.hover(event);
    svg.onpointercancel = () => this.hideTip();
    // A lifted finger leaves its reading for a moment.
    svg.onpointerleave = (event) => (this.timer = setTimeout(() => this.hideTip(), event.pointerType === "touch" ? 1500 : 0));
    addEventListener("scroll", () => this.hideTip());
  }

  curve(series, k) {
    const [x, y, given] = [series.x, series.y, series.time].map((text) => new Float64Array(bytesOf(text)));
    const time = given.length > 0 ? given : this.x.isTime ? x : [];
    const timed = [...time.keys()].filter((i) => !Number.isNaN(time[i]));
    const group = this.svg.querySelectorAll(".series")[k];
    const paths = [...group.children].map((path) => ({ path, d: path.getAttribute("d"), width: path.getAttribute("stroke-width") }));
    const dot = this.add("circle", { r: 4, fill: COLORS[k % COLORS.length], stroke: "currentColor", class: "cursor", display: "none" });
    return { name: series.name, style: series.style, x, y, timed, times: timed.map((i) => time[i]), group, paths, dot, shown: true };
  }

  makeSwitch(entry, curve) {
    Plot.set(entry, { role: "switch", tabindex: 0, "aria-checked": true });
    entry.onclick = () => {
      curve.shown = !curve.shown;
      Plot.set(entry, { "aria-checked": curve.shown });
      Plot.set(curve.group, { display: curve.shown ? "inline" : "none" });
      this.show(this.time);
    };
    entry.onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      event.stopPropagation();
      entry.onclick();
    };
  }

  static set(element, attributes) {
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  }

  // Shows an element with these attributes, or with none hides it.
  static place(element, attributes) {
    Plot.set(element, { display: attributes ? "inline" : "none", ...attributes });
  }

  add(tag, attributes, parent = this.svg) {
    return parent.appendChild(Plot.set(document.createElementNS(this.svg.namespaceURI, tag), attributes));
  }

  at(curve, i) {
    return [this.x.pixel(curve.x[i]), this.y.pixel(curve.y[i])];
  }

  // A bit for each side of the frame that a point lies beyond.
  outside([x, y]) {
    return (x < this.x.from - 0.5) | ((x > this.x.to + 0.5) << 1) | ((y < this.y.to - 0.5) << 2) | ((y > this.y.from + 0.5) << 3);
  }

  inDrawing(x, y) {
    return new DOMPoint(x, y).matrixTransform(this.svg.getScreenCTM().inverse());
  }

  get moved() {
    return this.x.moved || this.y.moved;
  }

  // With all in view, the wheel scrolls on down the page.
  takesWheel(event) {
    return this.moved || event.deltaY < 0;
  }

  zoom(factor, clientX, clientY) {
    const { x, y } = this.inDrawing(clientX, clientY);
    this.x.zoom(factor, x);
    this.y.zoom(factor, y);
  }

  pan(dx, dy) {
    const { a, d } = this.svg.getScreenCTM();
    this.x.pan(dx / a);
    this.y.pan(dy / d);
  }

  drag(dx, dy) {
    this.pan(dx, dy);
  }

  reset() {
    this.x.reset();
    this.y.reset();
  }

  redraw() {
    const { moved } = this;
    if (!moved && this.axes === this.drawn) return;
    this.hideTip();
    this.svg.classList.toggle("moved", moved);
    const axes = moved ? this.drawAxes() : this.drawn;
    this.axes.replaceWith(axes);
    this.axes = axes;
    for (const curve of this.curves) {
      Plot.set(curve.group, { "clip-path": moved ? `url(#${this.clip})` : "none" });
      curve.paths.forEach(({ path, d, width }, k) => {
        const joined = k === 0 && curve.style !== "scatter";
        const points = moved ? this.inView(curve, joined) : [];
        // Dots grow as fewer are left in view.
        const thickness = moved && curve.style === "scatter" ? clamp(100 / Math.sqrt(points.length), width, 6) : width;
        Plot.set(path, { d: moved ? Plot.path(points, joined) : d, "stroke-width": thickness });
      });
    }
    this.show(this.time);
  }

  drawAxes() {
    const { x, y } = this;
    const group = this.add("g", { class: "axes" });
    const stroke = (d, opacity) => this.add("path", { d, opacity, fill: "none", stroke: "currentColor" }, group);
    const text = (content, room, attributes) => {
      const size = Math.min(12.5, room / (0.6 * content.length));
      this.add("text", { fill: "currentColor", "text-anchor": "middle", "font-size": size, ...attributes }, group).textContent = content;
    };
    const [across, up] = [x.ticks, y.ticks];
    stroke(across.map(([at]) => `M${at} ${y.to}V${y.from}`).join("") + up.map(([at]) => `M${x.from} ${at}H${x.to}`).join(""), 0.12);
    stroke(`M${x.from} ${y.to}V${y.from}H${x.to}`, 0.6);
    const pitch = Math.min(80, ...across.slice(1).map(([at], k) => at - across[k][0]));
    for (const [at, label] of across) text(label, pitch - 4, { x: at, y: y.from + 18 });
    for (const [at, label] of up) text(label, x.from - 25, { x: x.from - 6, y: at + 4, "text-anchor": "end" });
    text(x.caption, x.to - x.from, { x: (x.from + x.to) / 2, y: y.from + 38 });
    text(y.caption, y.from, { x: -(y.from + y.to) / 2, y: 15, transform: "rotate(-90)" });
    return group;
  }

  // The points that the view shows. Those of a line have a third entry where it goes on from the one before.
  inView(curve, joined) {
    const points = [];
    for (let i = 0, last = [NaN, NaN], kept = false; i < curve.x.length; i++) {
      const point = this.at(curve, i);
      const exists = !Number.isNaN(point[0]);
      const continues = joined && exists && !Number.isNaN(last[0]) && !(this.outside(last) & this.outside(point));
      if (continues && !kept) points.push(last);
      kept = continues || (exists && !this.outside(point));
      if (kept) points.push([...point, continues]);
      last = point;
    }
    return points;
  }

  // Many dots are thinned evenly. A long line leaves out what lies within a pixel of its last point.
  static path(points, joined) {
    const stride = Math.ceil(points.length / Plot.mostDrawn);
    let d = "";
    let last = null;
    points.forEach((point, k) => {
      const [x, y, continues] = point;
      if (stride > 1 && (joined ? continues && Math.hypot(x - last[0], y - last[1]) < 1 : k % stride > 0)) return;
      last = point;
      d += `${continues ? "L" : "M"}${x.toFixed(2)} ${y.toFixed(2)}${continues ? "" : "h0"}`;
    });
    return d;
  }

  show(time) {
    this.time = time;
    const x = this.x.pixel(time);
    Plot.place(this.line, this.x.isTime && x >= this.x.from - 0.5 && x <= this.x.to + 0.5 ? { x1: x, x2: x } : null);
    for (const curve of this.curves) {
      const { timed, times, dot } = curve;
      Plot.place(dot, null);
      if (!curve.shown || !((time - times[0]) * (time - times.at(-1)) <= 0)) continue;
      const [k, part] = locate(times, time);
      const next = this.at(curve, timed[part > 0 ? k + 1 : k]);
      const [cx, cy] = this.at(curve, timed[k]).map((p, axis) => p + part * (next[axis] - p));
      if (!this.outside([cx, cy])) Plot.place(dot, { cx, cy });
    }
  }

  hideTip() {
    if (this.ring.getAttribute("display") === "none") return;
    this.tip.hidden = true;
    Plot.place(this.ring, null);
  }

  // A curve's point that lies nearest.
  nearest(curve, x, y) {
    let best = { distance: Infinity };
    for (let i = 0; i < curve.x.length; i++) {
      const at = this.at(curve, i);
      const distance = (at[0] - x) ** 2 + (at[1] - y) ** 2;
      if (distance < best.distance && !this.outside(at)) best = { distance, curve, i, at };
    }
    return best;
  }

  // Names every series that lies there, with the one that is drawn on top first.
  hover(event) {
    clearTimeout(this.timer);
    const { x, y } = this.inDrawing(event.clientX, event.clientY);
    const found = this.curves.filter((curve) => curve.shown).map((curve) => this.nearest(curve, x, y)).reverse();
    const best = found.reduce((a, b) => (b.distance < a.distance ? b : a), { distance: 40 ** 2 });
    if (!best.at || event.target.closest(".entry")) return this.hideTip();
    const there = found.filter(({ at }) => at && Math.hypot(at[0] - best.at[0], at[1] - best.at[1]) < 2);
    const lines = there.flatMap(({ curve, i }) => [curve.name, this.x.reading(curve.x[i]), this.y.reading(curve.y[i])]);
    Plot.place(this.ring, { cx: best.at[0], cy: best.at[1] });
    Object.assign(this.tip, { hidden: false, textContent: lines.filter(Boolean).join("\n") });
    this.tip.style.left = `${clamp(event.clientX + 14, 4, document.documentElement.clientWidth - this.tip.offsetWidth - 4)}px`;
    this.tip.style.top = `${Math.max(4, event.clientY - this.tip.offsetHeight - 14)}px`;
  }
}
)player"
R"player(// The page's clock: it drives every scene and every plot's cursor.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const scenes = data.scenes.map((scene, k) => new Scene(scene, document.querySelectorAll("canvas")[k]));
const plots = data.plots.map((plot, k) => new Plot(plot, document.querySelectorAll(".plot svg")[k], byId("tip")));
byId("plot-hint").hidden = plots.length === 0;
byId("scene-hint").hidden = scenes.length === 0;
for (const part of document.querySelectorAll("[data-spatial]")) {
  part.hidden = !scenes.some((scene) => String(scene.spatial) === part.dataset.spatial);
}

if (scenes.length > 0) {
  const ends = scenes.flatMap((scene) => [scene.times[0], scene.times.at(-1)]);
  const backward = ends[1] < ends[0];
  const [earliest, latest] = [Math.min(...ends), Math.max(...ends)];
  const [begin, end] = backward ? [latest, earliest] : [earliest, latest];
  // A motion that lasts a watchable number of seconds plays in real time.
  const length = latest - earliest;
  const seconds = data.timeUnit === "s" && length >= 2 && length <= 120 ? length : 20;
  const digits = Math.min(15, 4 + Math.max(0, Math.floor(Math.log10(Math.abs(begin) / length) || 0)));
  const reading = (time) => `${format(time, digits)} ${data.timeUnit}`.trim();
  let fraction = 0;
  let request = null;

  if (plots.some(({ x }) => x.isTime && (x.ends[0] < earliest - length / 20 || x.ends[1] > latest + length / 20))) {
    byId("coverage").textContent = `The animation covers only ${reading(begin)} to ${reading(end)} of the time in the plots.`;
  }

  const show = (next) => {
    fraction = clamp(next, 0, 1);
    const time = fraction === 1 ? end : begin + fraction * (end - begin);
    byId("scrub").value = fraction;
    byId("clock").textContent = reading(time);
    for (const part of [...scenes, ...plots]) part.show(time);
  };

  const setPlaying = (playing) => {
    cancelAnimationFrame(request);
    byId("play").textContent = playing ? "Pause" : "Play";
    if (playing && fraction === 1) fraction = 0;
    let last = null;
    const tick = (now) => {
      const elapsed = Math.min(0.1, (now - (last ?? now)) / 1000);
      last = now;
      const next = fraction + (elapsed * byId("speed").value) / seconds;
      show(byId("loop").checked ? next % 1 : next);
      if (fraction === 1) setPlaying(false);
      else request = requestAnimationFrame(tick);
    };
    request = playing ? requestAnimationFrame(tick) : null;
  };

  // An address that ends in #t=2.5 shows that time, or the nearest that there is.
  const followAddress = () => {
    const time = parseFloat(location.hash.match(/^#t=(.*)/)?.[1]);
    if (Number.isNaN(time)) return false;
    setPlaying(false);
    show((time - begin) / (end - begin) || 0);
    return true;
  };

  byId("controls").hidden = false;
  byId("play").onclick = () => setPlaying(request === null);
  byId("scrub").oninput = () => {
    setPlaying(false);
    show(Number(byId("scrub").value));
  };
  addEventListener("keydown", (event) => {
    if (event.code !== "Space" || event.target.matches("button, select, a, [type=checkbox]")) return;
    event.preventDefault();
    setPlaying(request === null);
  });
  addEventListener("hashchange", followAddress);
  addEventListener("resize", () => show(fraction));
  matchMedia("(prefers-color-scheme: dark)").onchange = () => show(fraction);

  show(0);
  if (!followAddress()) setPlaying(!matchMedia("(prefers-reduced-motion)").matches);
}
)player";

}  // namespace impetus::detail
