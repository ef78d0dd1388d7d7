// Added to the end of a report by test_page.py. It uses the page as a reader would, and leaves
// what it saw in the title.

const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((node) => node.textContent);
const cells = (id) => all(`#${id} tr`).map((row) => [...row.cells].map((cell) => cell.textContent));

function change(selector, property, value, event) {
  const node = all(selector).at(-1);
  if (!node) return;
  node[property] = value;
  node.dispatchEvent(new Event(event));
}

const seen = {
  sections: all("section").map((node) => node.id),
  headline: texts(".headline")[0],
  overview: cells("overview"),
  roofline: texts("#roofline svg text, #roofline td"),
  plots: all("#params svg").map((node) => node.getAttribute("aria-label")),
  progress: texts("#progress .note")[0],
  failures: texts("#failures h3"),
  messages: texts("#failures pre"),
  byTime: cells("table"),
  regions: texts("#rules rect title"),
  images: all("img").length,
  brokenShapes: all("svg").filter((node) => /NaN|Infinity|undefined/.test(node.outerHTML)).length,
};
for (const [index, name] of ["BLOCK", "SHIFT"].entries()) {
  change(`#heat label:nth-of-type(${index + 1}) select`, "value", name, "change");
}
seen.heat = cells("heat");
for (const key of ["rising", "falling"]) {
  all("#table th button").find((node) => node.textContent === "BLOCK")?.click();
  seen[key] = cells("table");
}
change("#table input", "value", "SHIFT=-1 ok", "input");
seen.filtered = cells("table");
change("#rules select", "selectedIndex", 1, "change");
seen.otherRegions = texts("#rules rect title");
all("#overview button").at(-1)?.click();
seen.lastVerdict = texts("#verdict")[0];
document.title = encodeURIComponent(JSON.stringify(seen));
