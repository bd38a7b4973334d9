// Turns the wheel, a mouse, fingers and keys on a figure into changes of its view, in CSS pixels.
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
