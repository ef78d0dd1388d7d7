// A rule's table, and a map of which variant runs where.

const largePrime = 1000003;

function regionsOf(rule) {
  return rule.variants.flatMap((variant, index) =>
    variant.for_misaligned || variant.withdrawn ? []
      : variant.regions.map((region) => ({ ...region, variant, index })));
}

function dividesWell(bounds, size) {
  return size % bounds.multiple_of === 0 && bounds.not_multiple_of.every((each) => size % each !== 0);
}

// A map has two sizes. It shows one value of each other, and one kind of multiple of each.
function mapChoices(regions, names) {
  const distinct = (values) => [...new Set(values)].filter(Boolean).sort((a, b) => a - b);
  return names.flatMap((name, place) => {
    const all = regions.map((region) => region.sizes[name]);
    const multiples = distinct([1, ...all.flatMap((each) => [each.multiple_of, ...each.not_multiple_of])]);
    const ends = place < 2 ? [] : distinct(all.map((each) => each.most));
    return [
      { label: `${name} is`, values: multiples.reverse(),
        text: (multiple) => (multiple === 1 ? "none of these multiples" : `a multiple of ${multiple}`),
        keeps: (region, multiple) => dividesWell(region.sizes[name], multiple * largePrime) },
      { label: `${name} is up to`, values: ends, text: whole,
        keeps: ({ sizes }, end) => sizes[name].least <= end && end <= sizes[name].most },
    ];
  }).filter((choice) => choice.values.length > 1).map((choice) => ({ ...choice, chosen: 0 }));
}

function ruleMap(rule, regions, [across, up]) {
  const span = (bounds) => (bounds ? [Math.max(bounds.least, 1), bounds.most + 1] : [1, 2]);
  const axisOf = (name) => (name ? logAxis(name, ...span(rule.sizes[name]))
    : { title: "", place: (value) => value - 1, ticks: [] });
  const plot = new Plot(axisOf(across), axisOf(up), 680, up ? 420 : 110);
  for (const { sizes, text, variant, index } of regions) {
    const [left, right] = span(sizes[across]).map((value) => Number(plot.x(value)));
    const [bottom, top] = span(sizes[up]).map((value) => Number(plot.y(value)));
    const values = Object.entries(variant.params).map((pair) => pair.join("=")).join(" ");
    const box = { x: left, y: top, width: right - left, height: bottom - top };
    plot.node.append(shape("rect", { ...box, class: "region", fill: `hsl(${index * 137.5} 60% 55% / 45%)` },
      shape("title", {}, `${index + 1}: ${values}, for ${text}`)));
    if (box.width < 14 || box.height < 14) continue;
    const middle = { x: (left + right) / 2, y: (top + bottom) / 2, dy: 4, "text-anchor": "middle" };
    plot.node.append(shape("text", middle, `${index + 1}`));
  }
  plot.dots(rule.measured.map((sizes) => [Math.max(sizes[across], 1), up ? Math.max(sizes[up], 1) : 1.15]));
  return plot.node;
}

function ruleFigure(rule) {
  const names = Object.keys(rule.sizes).filter((name) => rule.sizes[name].least < rule.sizes[name].most);
  const regions = regionsOf(rule);
  const choices = mapChoices(regions, names);
  const frame = html("div");
  const draw = () => frame.replaceChildren(ruleMap(rule,
    regions.filter((region) => choices.every((each) => each.keeps(region, each.values[each.chosen]))), names));
  draw();
  return [
    html("pre", {}, rule.text),
    note("Each region has its variant's number. A dot is a shape that was measured."),
    choices.map((choice) => chooser(choice.label, choice.values.map(choice.text), 0, (index) => {
      choice.chosen = index;
      draw();
    })),
    frame,
  ];
}

function rulesSection(rules) {
  return rules.length > 0 && section("rules", "Which variant runs where", rules.map(ruleFigure));
}
