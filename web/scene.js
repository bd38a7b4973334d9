// Draws one animation. Its coordinates run from -1 to 1 along the longest axis.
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
