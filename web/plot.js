// Adds hovering and a cursor to a plot that is already drawn.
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
