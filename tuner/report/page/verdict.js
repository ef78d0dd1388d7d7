// The verdict, and the ceilings that it is judged against.

// The text is that of `tuner query`: a headline, then labelled lines and their continuations.
function verdictSection(study) {
  if (!study.verdict) {
    const reason = study.timed.length === 0 ? "no variant is right"
      : "the run did not finish, or the template no longer allows its winner; run it again";
    return section("verdict", "Verdict", html("p", { class: "headline bad" }, `None: ${reason}.`));
  }
  const textColumn = 11;
  const [headline, ...lines] = study.verdict.trimEnd().split("\n");
  const entries = lines.map((line) => {
    const label = line.slice(0, textColumn).trim();
    const kind = label === "warning" || label === "too good" ? "bad" : null;
    return [html("dt", {}, label), html("dd", { class: kind }, line.slice(textColumn))];
  });
  return section("verdict", "Verdict", html("p", { class: "headline" }, headline),
    html("dl", {}, entries, html("dt", {}, "stored"), html("dd", {}, study.measuredAt)));
}

function ceilingBars(achieved, ceilings, key, unit) {
  const bars = [
    ["This kernel", achieved],
    ["A plain kernel at this size", ceilings?.[`reachable_${key}`]],
    ["A plain kernel at a large size", ceilings?.[`measured_${key}`]],
    ["In theory", ceilings?.[`peak_${key}`]],
  ].filter(([, rate]) => rate);
  if (!achieved || bars.length < 2) return null;
  const longest = greatest(bars.map(([, rate]) => rate));
  return table("", null, bars.map(([label, rate], index) =>
    html("tr", { class: index === 0 ? "chosen" : null },
      html("td", { class: "words" }, label),
      html("td", { class: "rate" }, `${figure(rate)} ${unit}`),
      html("td", {}, html("div", { class: "bar" },
        html("div", { style: `width: ${(100 * rate) / longest}%` }))))));
}

function rooflinePlot(study) {
  const { best } = study;
  const roofs = [["peak", "in theory", "", -6], ["measured", "measured", "dashed", 15]]
    .map(([key, name, kind, dy]) => ({
      name, kind, dy,
      memory: best.memory?.[`${key}_gb_per_s`],
      compute: best.compute?.[`${key}_gflop_per_s`],
    }))
    .filter((roof) => roof.memory && roof.compute);
  const intensity = best.flops_per_byte;
  if (roofs.length === 0 || !intensity) return null;

  const ridge = roofs[0].compute / roofs[0].memory;
  const [left, right] = [Math.min(intensity, ridge) / 8, Math.max(intensity * 4, ridge * 100)];
  const rateOf = (row) => (best.gflop_per_s * best.time_us) / row.time;
  const rates = [roofs.at(-1).memory * left, 1.5 * roofs[0].compute, ...study.timed.map(rateOf)];
  const plot = new Plot(logAxis("arithmetic intensity (flops per byte)", left, right),
    logAxis(`${best.compute.precision} GFLOP/s`, least(rates), greatest(rates)), 680, 320);
  for (const { name, kind, dy, memory, compute } of roofs) {
    plot.line([[left, memory * left], [compute / memory, compute], [right, compute]], kind);
    plot.label(right, compute, `${name}: ${figure(memory)} GB/s, ${figure(compute)} GFLOP/s`, dy);
  }
  plot.dots(study.timed.map((row) => [intensity, rateOf(row)]));
  markChoices(plot, study, (row) => [intensity, rateOf(row)]);
  return [
    note("Near the slope, memory is the limit; near the flat part, arithmetic. " +
      "Far below the roof, this plot does not show what is. " +
      "The filled circle is the winner, and the open one is the default."),
    plot.node,
  ];
}

function rooflineSection(study) {
  const { best } = study;
  if (!best) return null;
  const bars = [
    ceilingBars(best.gb_per_s, best.memory, "gb_per_s", "GB/s"),
    ceilingBars(best.gflop_per_s, best.compute, "gflop_per_s", "GFLOP/s"),
  ];
  const lack = bars.some(Boolean)
    ? "The roofline needs both bytes and a flops line in the template, and a ceiling for each."
    : "No ceilings are known for this work on this device.";
  return section("roofline", "Roofline", rooflinePlot(study) ?? note(lack), bars);
}
