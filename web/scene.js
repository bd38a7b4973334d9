// Draws one animation. Its coordinates run from -1 to 1 along the longest axis.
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
