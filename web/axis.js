// One axis of a plot, which can be zoomed. Its ticks follow the rules of io/scale.hpp.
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
