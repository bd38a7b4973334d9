"use strict";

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
