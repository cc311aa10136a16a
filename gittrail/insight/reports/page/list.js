
const PAGE = 50;
const cell = (...content) => element("span", null, ...content);
const sum = (ops, field) => ops.reduce((total, op) => total + (op[field] ?? 0), 0);

// Each view turns the selected Ops into items, and an item into a row.
const VIEWS = {
  ops: { noun: "Op", head: ["Outcome", "Request", "Actor", "Profile", "Started (UTC)", "Took"], items: (ops) => ops, row: opRow },
  sessions: {
    noun: "session",
    head: ["Checks", "Goal", "Person", "Model", "Started (UTC)", "Ops"],
    items: (ops) => [...groupBy(ops, (op) => op.session)].filter(([session]) => session),
    row: sessionRow,
  },
  weeks: {
    noun: "week",
    head: ["Week of", "Outcomes", "Sessions", "Lanes A, B, C", "Checks failed", "Lines", "Ops"],
    items: (ops) => [...groupBy(ops, (op) => op.facets.week)].filter(([week]) => week).sort(([one], [other]) => (one < other ? 1 : -1)),
    row: weekRow,
  },
};
let listed = [];

function drawList(ops) {
  const { noun, head, items } = VIEWS[state.view];
  listed = items(ops);
  const some = `${ops.length < OPS.length ? `${number(ops.length)} of ` : ""}${counted(OPS.length, "Op")}`;
  byId("count").textContent = `${noun === "Op" ? some : `${counted(listed.length, noun)} in ${some}`}, newest first`;
  byId("list").dataset.view = state.view;
  byId("head").replaceChildren(...head.map((name) => cell(name)));
  const nothing = ops.length ? `These Ops name no ${noun}.` : OPS.length ? "No Op matches. Esc clears the filters." : "There are no Ops here.";
  byId("rows").replaceChildren(...(listed.length ? [] : [element("p.empty", null, nothing)]));
  showMore();
}

// Only a page of rows is in the document, and an Op's detail is built when it opens.
function showMore() {
  const shown = byId("rows").querySelectorAll(".row").length;
  byId("rows").append(...listed.slice(shown, shown + PAGE).map((item) => VIEWS[state.view].row(item)));
  const left = Math.max(0, listed.length - shown - PAGE);
  byId("more").hidden = !left;
  byId("more").textContent = `Show ${Math.min(left, PAGE)} more of ${number(left)}`;
  return byId("rows").querySelectorAll(".row")[shown];
}

function tagsOf(op) {
  const amended = op.closures?.some(({ kind }) => kind === "amendment");
  const first = op.closures?.[0].outcome;
  return [
    op.violations && tag("tampered", "failed.loud"),
    op.damage && tag("damaged", "failed"),
    op.evidence in EVIDENCE_WARNINGS && tag(`evidence ${op.evidence}`, op.evidence === "changed" ? "failed" : "abandoned"),
    amended && tag(first && first !== op.state ? `amended, was ${first}` : "amended", "abandoned"),
    op.reverted_by && tag(`reverted by ${op.reverted_by.slice(0, 10)}`, "abandoned"),
    op.undone && tag("undone", "abandoned"),
    op.lane && tag(`Lane ${op.lane}`),
    op.checks && op.checks !== "not_run" && tag(DATA.checks_say[op.checks], CHECKS_TONES[op.checks]),
    op.validation === "fail" && op.checks !== "failed" && tag("validation failed", "failed"),
  ];
}

function opRow(op) {
  const summary = element(
    "summary.row",
    null,
    element(`${op.violations ? "s" : "span"}.dot.${op.tone}`, null, op.state),
    cell(tagsOf(op), op.request_text?.slice(0, 240) ?? op.invocation_id, op.goal && element("span.muted", null, ` · ${op.goal.slice(0, 240)}`)),
    ...[op.actor, op.profile_id, minute(op.started_at), duration(op.duration_seconds)].map((text) => cell(text)),
  );
  const ontoggle = () => {
    if (made.children.length === 1) made.append(detail(op));
    if (made.isConnected) noteOpenOp(made);
  };
  const made = element("details", { "data-op": op.invocation_id, ontoggle }, summary);
  return made;
}

// A session or a week leads to its Ops.
function groupRow(facet, name, ...cells) {
  return element("a.row", { href: addressOf({ ...filtersInAddress(), [facet]: name }) }, ...cells);
}

function sessionRow([session, ops]) {
  const { goal, person, model_id, checks } = SESSIONS.get(session);
  const result = element(`span.dot.${CHECKS_TONES[checks]}`, { title: DATA.checks_say[checks] }, checks.replace("_", " "));
  const asked = cell(ops.some((op) => op.violations) && tag("tampered", "failed.loud"), goal ?? session);
  const rest = [named(person), model_id ?? ops[0].actor, minute(ops.at(-1).started_at), counted(ops.length, "Op")];
  return groupRow("session", session, result, asked, ...rest.map((text) => cell(text)));
}

function weekRow([week, ops]) {
  const count = (holds) => number(ops.filter(holds).length);
  const most = Math.max(...listed.map(([, some]) => some.length));
  const labelled = (label, text) => element("span", { "data-label": label }, text);
  return groupRow(
    "week",
    week,
    cell(fullDate(Date.parse(week))),
    element("span", { title: describe(week, ops) }, stack(ops, { width: `${(100 * ops.length) / most}%` })),
    labelled("Sessions", number(new Set(ops.flatMap((op) => op.session ?? [])).size)),
    labelled("Lanes A, B, C", ["A", "B", "C"].map((lane) => count((op) => op.lane === lane)).join(" · ")),
    labelled("Checks failed", count((op) => op.checks === "failed" || op.validation === "fail")),
    labelled("Lines", lineCounts(sum(ops, "lines_added"), sum(ops, "lines_removed"))),
    cell(counted(ops.length, "Op")),
  );
}
