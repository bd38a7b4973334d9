// The page's clock: it drives every scene and every plot's cursor.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const scenes = data.scenes.map((scene, k) => new Scene(scene, document.querySelectorAll("canvas")[k]));
const plots = data.plots.map((plot, k) => new Plot(plot, document.querySelectorAll(".plot svg")[k], byId("tip")));
byId("plot-hint").hidden = plots.length === 0;
byId("scene-hint").hidden = scenes.length === 0;
for (const part of document.querySelectorAll("[data-spatial]")) {
  part.hidden = !scenes.some((scene) => String(scene.spatial) === part.dataset.spatial);
}

if (scenes.length > 0) {
  const ends = scenes.flatMap((scene) => [scene.times[0], scene.times.at(-1)]);
  const backward = ends[1] < ends[0];
  const [earliest, latest] = [Math.min(...ends), Math.max(...ends)];
  const [begin, end] = backward ? [latest, earliest] : [earliest, latest];
  // A motion that lasts a watchable number of seconds plays in real time.
  const length = latest - earliest;
  const seconds = data.timeUnit === "s" && length >= 2 && length <= 120 ? length : 20;
  const digits = Math.min(15, 4 + Math.max(0, Math.floor(Math.log10(Math.abs(begin) / length) || 0)));
  const reading = (time) => `${format(time, digits)} ${data.timeUnit}`.trim();
  let fraction = 0;
  let request = null;

  if (plots.some(({ x }) => x.isTime && (x.ends[0] < earliest - length / 20 || x.ends[1] > latest + length / 20))) {
    byId("coverage").textContent = `The animation covers only ${reading(begin)} to ${reading(end)} of the time in the plots.`;
  }

  const show = (next) => {
    fraction = clamp(next, 0, 1);
    const time = fraction === 1 ? end : begin + fraction * (end - begin);
    byId("scrub").value = fraction;
    byId("clock").textContent = reading(time);
    for (const part of [...scenes, ...plots]) part.show(time);
  };

  const setPlaying = (playing) => {
    cancelAnimationFrame(request);
    byId("play").textContent = playing ? "Pause" : "Play";
    if (playing && fraction === 1) fraction = 0;
    let last = null;
    const tick = (now) => {
      const elapsed = Math.min(0.1, (now - (last ?? now)) / 1000);
      last = now;
      const next = fraction + (elapsed * byId("speed").value) / seconds;
      show(byId("loop").checked ? next % 1 : next);
      if (fraction === 1) setPlaying(false);
      else request = requestAnimationFrame(tick);
    };
    request = playing ? requestAnimationFrame(tick) : null;
  };

  // An address that ends in #t=2.5 shows that time, or the nearest that there is.
  const followAddress = () => {
    const time = parseFloat(location.hash.match(/^#t=(.*)/)?.[1]);
    if (Number.isNaN(time)) return false;
    setPlaying(false);
    show((time - begin) / (end - begin) || 0);
    return true;
  };

  byId("controls").hidden = false;
  byId("play").onclick = () => setPlaying(request === null);
  byId("scrub").oninput = () => {
    setPlaying(false);
    show(Number(byId("scrub").value));
  };
  addEventListener("keydown", (event) => {
    if (event.code !== "Space" || event.target.matches("button, select, a, [type=checkbox]")) return;
    event.preventDefault();
    setPlaying(request === null);
  });
  addEventListener("hashchange", followAddress);
  addEventListener("resize", () => show(fraction));
  matchMedia("(prefers-color-scheme: dark)").onchange = () => show(fraction);

  show(0);
  if (!followAddress()) setPlaying(!matchMedia("(prefers-reduced-motion)").matches);
}
