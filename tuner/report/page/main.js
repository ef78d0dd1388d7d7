// Unpacks what html_report.cpp wrote, and puts the page together.

const data = JSON.parse(document.getElementById("data").textContent);

// A row holds each param's value as an index into that param's list of [text, number].
const params = data.params.map(({ name, values }, index) => {
  const isNumeric = values.every(([, number]) => number != null);
  const valueIn = (row) => row.values[index];
  return {
    name,
    valueIn,
    textIn: (row) => values[valueIn(row)][0],
    rankIn: isNumeric ? (row) => values[valueIn(row)][1] : valueIn,
  };
});

class Row {
  constructor([values, outcome, time, searchTime, registers, spillBytes, sharedBytes], index) {
    const [status, message] = data.outcomes[outcome];
    Object.assign(this, { values, status, message, time, searchTime, order: index + 1 });
    Object.assign(this, { registers, spillBytes, sharedBytes });
  }

  text() {
    return params.map((param) => `${param.name}=${param.textIn(this)}`).join(" ") || "(no params)";
  }
}

function unpack(study) {
  const rows = study.rows.map((fields, index) => new Row(fields, index));
  const rowWith = (values) =>
    values && rows.find((row) => row.values.every((value, index) => value === values[index]));
  const timed = rows.filter((row) => row.time != null);
  const winnerRow = rowWith(study.winner);
  const bestTime = winnerRow?.time ?? least(timed.map((row) => row.time));
  return {
    ...study, rows, rowWith, timed, winnerRow, bestTime,
    failed: rows.filter((row) => row.time == null),
    defaultRow: rowWith(study.defaults),
    unit: unitFor(bestTime),
  };
}

const studies = data.studies.map(unpack);

function show(index) {
  const study = studies[index];
  const varied = variedParams(study, params);
  document.querySelector("#chooser select").selectedIndex = index;
  document.querySelector("main").replaceChildren(html("div", {},
    rulesSection(data.rules),
    overviewSection(studies, study, show),
    verdictSection(study),
    rooflineSection(study),
    study.timed.length > 0 &&
      [paramsSection(study, varied), heatSection(study, varied), progressSection(study)],
    failuresSection(study),
    tableSection(study, params)));
}

document.getElementById("chooser")
  .append(chooser("for", studies.map((study) => study.title), 0, show));
show(0);
