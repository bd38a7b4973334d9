const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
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
