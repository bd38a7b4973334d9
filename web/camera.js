const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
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
