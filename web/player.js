// The page's clock: it drives every scene and every plot's cursor.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const scenes = data.scenes.map((scene, k) => new Scene(scene, document.querySelectorAll("canvas")[k]));
const plots = data.plots.map((plot, k) => new Plot(plot, document.querySelectorAll(".plot svg")[k], byId("tip")));

if (scenes.length > 0) {
  const ends = scenes.flatMap((scene) => [scene.times[0], scene.times.at(-1)]);
  const backward = ends[1] < ends[0];
  const begin = backward ? Math.max(...ends) : Math.min(...ends);
  const span = (backward ? Math.min(...ends) : Math.max(...ends)) - begin;
  // A motion that lasts a watchable number of seconds plays in real time.
  const length = Math.abs(span);
  const seconds = data.timeUnit === "s" && length >= 2 && length <= 120 ? length : 20;
  const digits = Math.min(15, 4 + Math.max(0, Math.floor(Math.log10(Math.abs(begin) / length) || 0)));
  let fraction = 0;
  let request = null;

  const show = (next) => {
    fraction = next;
    const time = begin + fraction * span;
    byId("scrub").value = fraction;
    byId("clock").textContent = `${format(time, digits)} ${data.timeUnit}`;
    for (const part of [...scenes, ...plots]) part.show(time);
  };

  const setPlaying = (playing) => {
    cancelAnimationFrame(request);
    byId("play").textContent = playing ? "Pause" : "Play";
    let last = null;
    const tick = (now) => {
      const elapsed = Math.min(0.1, (now - (last ?? now)) / 1000);
      last = now;
      show((fraction + (elapsed * byId("speed").value) / seconds) % 1);
      request = requestAnimationFrame(tick);
    };
    request = playing ? requestAnimationFrame(tick) : null;
  };

  byId("controls").hidden = false;
  byId("play").onclick = () => setPlaying(request === null);
  byId("scrub").oninput = () => {
    setPlaying(false);
    show(Number(byId("scrub").value));
  };
  addEventListener("keydown", (event) => {
    if (event.code !== "Space" || event.target !== document.body) return;
    event.preventDefault();
    setPlaying(request === null);
  });
  addEventListener("resize", () => show(fraction));
  matchMedia("(prefers-color-scheme: dark)").onchange = () => show(fraction);

  // A link that ends in #t=2.5 opens the page paused at that time.
  const linked = (parseFloat(location.hash.replace("#t=", "")) - begin) / span;
  show(linked >= 0 && linked <= 1 ? linked : 0);
  setPlaying(Number.isNaN(linked) && !matchMedia("(prefers-reduced-motion)").matches);
}
