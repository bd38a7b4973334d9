// Appended to a page by check.py. It works the controls as a user would, and reports what it saw.
{
  const canvas = document.querySelector("canvas");
  const svg = document.querySelector(".plot svg");
  const scrubTo = (value) => {
    byId("scrub").value = value;
    byId("scrub").dispatchEvent(new Event("input"));
  };
  // The mean x of the pixels in the first body's blue.
  const blueX = () => {
    const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const xs = [];
    for (let k = 0; k < data.length; k += 4) if (data[k + 3] === 255 && data[k + 2] - data[k] > 90) xs.push((k / 4) % width);
    return xs.reduce((a, b) => a + b, 0) / xs.length;
  };
  const point = (target, type, clientX, clientY) => target.dispatchEvent(new PointerEvent(type, { clientX, clientY }));
  const seen = { title: document.title, heading: document.querySelector("h1").textContent, images: document.images.length };

  // Frames come on demand, 20 ms apart.
  let pending = null;
  let now = 0;
  window.requestAnimationFrame = (callback) => ((pending = callback), 1);
  window.cancelAnimationFrame = () => (pending = null);
  const frames = (count) => {
    for (let k = 0; k < count; k++) pending?.((now += 20));
  };

  seen.x = [0, 0.25, 1].map((value) => (scrubTo(value), blueX()));
  scrubTo(0);
  byId("speed").value = "2";
  byId("play").click();
  const start = performance.now();
  frames(51);
  blueX();
  seen.frameMilliseconds = (performance.now() - start) / 51;
  byId("play").click();
  frames(50);
  seen.clock = byId("clock").textContent;

  if (svg) {
    const cursor = svg.querySelector(".cursor");
    seen.cursor = Number(cursor.getAttribute("cx"));
    const box = cursor.getBoundingClientRect();
    point(svg, "pointermove", box.x, box.y);
    seen.tip = byId("tip").textContent;
    scrubTo(1);
    canvas.dispatchEvent(new WheelEvent("wheel", { deltaY: 400 * Math.LN2 }));
    seen.zoomed = blueX();
    point(canvas, "pointerdown", 0, 0);
    point(canvas, "pointermove", 150 * Math.PI, 0);
    seen.turned = blueX();
    seen.middle = canvas.width / 2;
  }
  document.body.textContent = `SEEN ${encodeURIComponent(JSON.stringify(seen))} END`;
}
