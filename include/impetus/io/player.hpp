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
  </div>
  <section class="plots">{{plots}}</section>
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
  --accent: #2f7ed8;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #12151a;
    --card: #1b1f27;
    --ink: #e4e7ec;
    --faint: #9aa3b2;
    --edge: #2e3440;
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
figure { padding: 10px; min-width: 0; }
figcaption { font-weight: 600; }
canvas { display: block; width: 100%; aspect-ratio: 5 / 4; max-height: 52vh; }
canvas.spatial { cursor: grab; touch-action: none; }
.note { margin: 0; font-size: 0.8rem; color: var(--faint); }
.plot svg { display: block; width: 100%; height: auto; color: var(--ink); touch-action: pan-y; }
.plot .paper { fill: transparent; }
#controls {
  position: sticky;
  top: 6px;
  display: flex;
  gap: 10px;
  align-items: center;
  margin: 12px 0;
  padding: 8px 10px;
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
#scrub { flex: 1; min-width: 50px; accent-color: var(--accent); }
#clock { min-width: 6em; text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
#tip { position: fixed; max-width: 90vw; padding: 5px 9px; font-size: 0.85rem; white-space: pre-line; pointer-events: none; }
)player";

inline constexpr std::string_view player_js =
R"player("use strict";

// The same as the plots' own, in io/svg.hpp.
const COLORS = ["#2f7ed8", "#e8710a", "#1a9e77", "#d6457a", "#8e6bd8", "#b8960b", "#2aa7bd", "#858b96"];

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
R"player(const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const along = (point, factor, direction) => point.map((p, axis) => p + factor * direction[axis]);

// A parallel projection. Dragging turns a scene in space and moves a flat one. The wheel or a pinch
// zooms, and a double click resets.
class Camera {
  constructor(canvas, { spatial, up, half }, changed) {
    Object.assign(this, { canvas, spatial, up, half });
    this.reset();
    canvas.classList.toggle("spatial", spatial);
    canvas.title = spatial ? "Drag to turn, scroll to zoom, double-click to reset" : "Ctrl and scroll to zoom, drag to move, double-click to reset";
    const pointers = new Map();
    const spread = () => {
      const [a, b] = pointers.values();
      return Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) || 1;
    };
    canvas.onpointerdown = (event) => pointers.set(event.pointerId, event);
    canvas.onpointerup = canvas.onpointercancel = canvas.onpointerleave = (event) => pointers.delete(event.pointerId);
    canvas.onpointermove = (event) => {
      const last = pointers.get(event.pointerId);
      if (!last) return;
      const before = pointers.size > 1 ? spread() : null;
      pointers.set(event.pointerId, event);
      if (before) this.magnify(spread() / before);
      else this.drag(event.clientX - last.clientX, event.clientY - last.clientY);
      changed();
    };
    canvas.addEventListener("wheel", (event) => {
      if (!spatial && !event.ctrlKey) return;
      event.preventDefault();
      this.magnify(Math.exp(-event.deltaY / 400));
      changed();
    }, { passive: false });
    canvas.ondblclick = () => {
      this.reset();
      changed();
    };
  }

  reset() {
    Object.assign(this, { yaw: 0.5, pitch: 0.4, zoom: 1, shift: [0, 0] });
  }

  magnify(factor) {
    this.zoom = Math.min(1e4, Math.max(0.1, this.zoom * factor));
  }

  drag(dx, dy) {
    if (this.spatial) {
      this.yaw -= dx / 150;
      this.pitch = Math.max(-Math.PI / 2, Math.min(Math.PI / 2, this.pitch + dy / 150));
    } else {
      this.shift = [this.shift[0] + dx / this.scale, this.shift[1] + dy / this.scale];
    }
  }

  // Fits the scene to the canvas, whose size is in CSS pixels.
  aim(width, height) {
    this.axes = [[1, 0, 0], [0, 1, 0], [0, 0, 1]];
    let reach = this.half;
    if (this.spatial) {
      const [up, front, side] = [0, 1, 2].map((k) => this.axes[(this.up + k) % 3]);
      const toward = along(front.map((c) => c * Math.cos(this.yaw)), Math.sin(this.yaw), side);
      const eye = along(toward.map((c) => c * Math.cos(this.pitch)), Math.sin(this.pitch), up);
      const right = cross(up, toward);
      this.axes = [right, cross(eye, right), eye];
      reach = Array(2).fill(Math.max(1, 0.85 * Math.hypot(...this.half)));
    }
    this.scale = this.zoom * Math.min((width - 40) / Math.max(reach[0], 0.05), (height - 48) / Math.max(reach[1], 0.05)) / 2;
    this.center = [width / 2 + this.shift[0] * this.scale, height / 2 - 6 + this.shift[1] * this.scale];
  }

  // Pixels, and a depth that grows toward the viewer.
  project(point) {
    const [right, up, eye] = this.axes;
    return [this.center[0] + this.scale * dot(point, right), this.center[1] - this.scale * dot(point, up), dot(point, eye)];
  }
}
)player"
R"player(// Draws one animation. Its coordinates run from -1 to 1 along the longest axis.
class Scene {
  constructor(data, canvas) {
    Object.assign(this, data, { canvas, pen: canvas.getContext("2d"), count: data.names.length });
    const text = atob(data.bodies);
    const bytes = new Uint8Array(text.length);
    for (let k = 0; k < text.length; k++) bytes[k] = text.charCodeAt(k);
    this.bodies = new Float32Array(bytes.buffer); // x, y, z and radius of each body in each frame
    this.camera = new Camera(canvas, data, () => this.show(this.time));
    this.colors = data.colors.map((color, i) => (CSS.supports("color", color) ? color : COLORS[i % COLORS.length]));
    this.sprites = new Map();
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
    pen.imageSmoothingQuality = this.count > 100 ? "low" : "high";
    pen.font = "13px system-ui, sans-serif";
    this.ink = getComputedStyle(canvas).color;
    camera.aim(width, height);

    const [frame, part] = locate(this.times, time);
    const bodies = this.names.map((_, i) => this.body(i, frame, part));
    const points = bodies.map((body) => camera.project(body));
    if (this.spatial || this.periods.some(Boolean)) this.drawBox();
    for (const wall of this.walls) this.drawWall(...wall);
    if (this.trail > 0) this.drawTrails(frame, bodies);
    for (const link of this.rods) this.drawLink(link, bodies, points, false);
    for (const link of this.springs) this.drawLink(link, bodies, points, true);
    this.drawBodies(bodies, points);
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
    const corner = (bits) => this.camera.project(this.half.map((h, axis) => (bits & (1 << axis) ? h : -h)));
    this.pen.fillStyle = this.ink;
    for (let axis = 0; axis < 3; axis++) {
      for (let bits = 0; bits < 8; bits++) {
        if (!(bits & (1 << axis))) this.stroke([corner(bits), corner(bits | (1 << axis))], this.ink, 1, bits ? 0.12 : 0.4);
      }
      const [x, y] = corner(1 << axis);
      if (this.spatial) this.pen.fillText("xyz"[axis], x + 5, y - 4);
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
    const steps = this.count > 100 ? 1 : 8;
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

  drawBodies(bodies, points) {
    const { pen } = this;
    const order = [...points.keys()].filter((i) => !Number.isNaN(points[i][0]));
    if (this.spatial) order.sort((i, j) => points[i][2] - points[j][2]);
    const least = this.count > 100 ? 2 : 5;
    for (const i of order) {
      const [x, y] = points[i];
      const color = this.colors[i];
      const r = Math.max(least, bodies[i][3] * this.camera.scale);
      if (r >= 5) {
        if (!this.sprites.has(color)) this.sprites.set(color, Scene.sphere(color));
        pen.drawImage(this.sprites.get(color), x - r, y - r, 2 * r, 2 * r);
      } else {
        pen.fillStyle = color;
        pen.beginPath();
        pen.arc(x, y, r, 0, 2 * Math.PI);
        pen.fill();
      }
      if (!this.names[i]) continue;
      pen.fillStyle = this.ink;
      pen.fillText(this.names[i], x + 0.8 * r + 3, y - 0.8 * r - 2);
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
R"player(// Adds hovering and a cursor to a plot that is already drawn.
class Plot {
  constructor(data, svg, tip) {
    Object.assign(this, data, { svg, tip });
    this.curves = data.series.map((series, k) => {
      const all = (series.x ?? []).map((x, i) => ({ x, y: series.y[i], time: series.time?.[i] ?? (data.x.isTime ? x : null) }));
      const points = all.filter((point) => point.x !== null);
      for (const point of points) point.at = [Plot.pixel(data.x, point.x), Plot.pixel(data.y, point.y)];
      const timed = points.filter((point) => point.time !== null);
      const dot = this.add("circle", { r: 4, fill: COLORS[k % COLORS.length], stroke: "currentColor", class: "cursor" });
      return { name: series.name, points, timed, times: timed.map((point) => point.time), dot };
    });
    const [, , , bottom, top] = data.y.scale;
    this.line = this.add("line", { y1: top, y2: bottom, stroke: "currentColor", opacity: 0.45 });
    this.ring = this.add("circle", { r: 6, fill: "none", stroke: "currentColor", "stroke-width": 1.5 });
    svg.onpointermove = svg.onpointerdown = (event) => this.hover(event);
    svg.onpointerleave = svg.onpointercancel = (event) => {
      if (event.type === "pointerleave" && event.pointerType === "touch") return;
      this.tip.hidden = true;
      Plot.place(this.ring, null);
    };
  }

  static pixel(axis, value) {
    const [log, low, high, from, to] = axis.scale;
    return from + ((to - from) * ((log ? Math.log10(value) : value) - low)) / (high - low);
  }

  // Gives an element these attributes, or with none hides it.
  static place(element, attributes) {
    element.style.display = attributes ? "" : "none";
    for (const [name, value] of Object.entries(attributes ?? {})) element.setAttribute(name, value);
  }

  add(tag, attributes) {
    const element = this.svg.appendChild(document.createElementNS(this.svg.namespaceURI, tag));
    Plot.place(element, attributes);
    Plot.place(element, null);
    return element;
  }

  show(time) {
    const x = Plot.pixel(this.x, time);
    const [, , , left, right] = this.x.scale;
    Plot.place(this.line, this.x.isTime && x >= left - 0.5 && x <= right + 0.5 ? { x1: x, x2: x } : null);
    for (const { timed, times, dot } of this.curves) {
      if (!((time - times[0]) * (time - times.at(-1)) <= 0)) {
        Plot.place(dot, null);
        continue;
      }
      const [k, part] = locate(times, time);
      const [cx, cy] = timed[k].at.map((p, axis) => (part > 0 ? p + part * (timed[k + 1].at[axis] - p) : p));
      Plot.place(dot, { cx, cy });
    }
  }

  hover(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    let best = { distance: 40 };
    for (const { name, points } of this.curves) {
      for (const point of points) {
        const distance = Math.hypot(point.at[0] - x, point.at[1] - y);
        if (distance < best.distance) best = { distance, name, point };
      }
    }
    this.tip.hidden = !best.point;
    Plot.place(this.ring, best.point ? { cx: best.point.at[0], cy: best.point.at[1] } : null);
    if (!best.point) return;
    const reading = (axis, value) => {
      const [log, low, high] = axis.scale;
      const extra = log ? 0 : Math.max(0, Math.ceil(Math.log10(Math.abs(value) / (high - low))));
      return `${axis.label} = ${format(value, Math.min(17, 5 + extra))} ${axis.unit}`.trim();
    };
    this.tip.textContent = [best.name, reading(this.x, best.point.x), reading(this.y, best.point.y)].filter(Boolean).join("\n");
    this.tip.style.left = `${Math.max(4, Math.min(event.clientX + 14, innerWidth - this.tip.offsetWidth - 20))}px`;
    this.tip.style.top = `${Math.max(4, event.clientY - this.tip.offsetHeight - 14)}px`;
  }
}
)player"
R"player(// The page's clock: it drives every scene and every plot's cursor.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const scenes = data.scenes.map((scene, k) => new Scene(scene, document.querySelectorAll("canvas")[k]));
const plots = data.plots.map((plot, k) => new Plot(plot, document.querySelectorAll(".plot svg")[k], byId("tip")));

if (scenes.length > 0) {
  const ends = scenes.flatMap((scene) => [scene.times[0], scene.times.at(-1)]);
  const backward = ends[1] < ends[0];
  const begin = backward ? Math.max(...ends) : Math.min(...ends);
  const span = (backward ? Math.min(...ends) : Math.max(...ends)) - begin;
  // A motion that lasts a watchable number of seconds plays in real time.
  const length = Math.abs(span);
  const seconds = data.timeUnit === "s" && length >= 2 && length <= 120 ? length : 20;
  const digits = Math.min(15, 4 + Math.max(0, Math.floor(Math.log10(Math.abs(begin) / length) || 0)));
  let fraction = 0;
  let request = null;

  const show = (next) => {
    fraction = next;
    const time = begin + fraction * span;
    byId("scrub").value = fraction;
    byId("clock").textContent = `${format(time, digits)} ${data.timeUnit}`;
    for (const part of [...scenes, ...plots]) part.show(time);
  };

  const setPlaying = (playing) => {
    cancelAnimationFrame(request);
    byId("play").textContent = playing ? "Pause" : "Play";
    let last = null;
    const tick = (now) => {
      const elapsed = Math.min(0.1, (now - (last ?? now)) / 1000);
      last = now;
      show((fraction + (elapsed * byId("speed").value) / seconds) % 1);
      request = requestAnimationFrame(tick);
    };
    request = playing ? requestAnimationFrame(tick) : null;
  };

  byId("controls").hidden = false;
  byId("play").onclick = () => setPlaying(request === null);
  byId("scrub").oninput = () => {
    setPlaying(false);
    show(Number(byId("scrub").value));
  };
  addEventListener("keydown", (event) => {
    if (event.code !== "Space" || event.target !== document.body) return;
    event.preventDefault();
    setPlaying(request === null);
  });
  addEventListener("resize", () => show(fraction));
  matchMedia("(prefers-color-scheme: dark)").onchange = () => show(fraction);

  // A link that ends in #t=2.5 opens the page paused at that time.
  const linked = (parseFloat(location.hash.replace("#t=", "")) - begin) / span;
  show(linked >= 0 && linked <= 1 ? linked : 0);
  setPlaying(Number.isNaN(linked) && !matchMedia("(prefers-reduced-motion)").matches);
}
)player";

}  // namespace impetus::detail
