// Adds hovering, a cursor, zooming and a legend that hides series to a plot that is already drawn.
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
