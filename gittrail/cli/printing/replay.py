"""Prints what a replay found."""

import sys
from collections.abc import Sequence

from gittrail.base.text import clean, one_line
from gittrail.cli.output import hint, note, print_fields, print_table, say
from gittrail.ledger.review.calibration import Calibration
from gittrail.ledger.review.comparing import NotReplayed, ReplayRow, tally
from gittrail.ledger.review.replaying import Replay

_WORST_FIRST = ("degraded", "not_replayable", "changed", "improved", "same")
_MOST_CASES = 20


def print_replay(result: Replay) -> None:
    if not result["traces"]:
        note(
            "Nothing to replay. Lane A leaves no trace; `gittrail replay --commits HEAD` decides all history."
        )
    drift = result["engine_drift"]
    print_fields(
        {
            "replayed": len(result["traces"]),
            "results": tally(result),
            "labels": f"{result['labels']}, and {result['proxy_labels']} by proxy",
            "lanes": _shares(result["lanes"]),
            "went wrong": _went_wrong(result),
            "states": _shares(result["states"]),
            "engine drift": f"{drift} differ under their own rules too" if drift else None,
        }
    )
    moved = [row for row in result["traces"] if row["result"] != "same"]
    cases = sorted(moved or result["traces"], key=_severity)
    if cases:
        say()
        print_table(("id", "result", "change", "rule", "request"), map(_case, cases[:_MOST_CASES]))
    if len(cases) > _MOST_CASES:
        note(f"And {len(cases) - _MOST_CASES} more; --json has them all.")


def print_delta(result: Replay) -> None:
    (row,) = result["traces"]
    if "reason" in row:
        print_fields({"trace": row["trace_id"], "result": f"not_replayable: {row['reason']}"})
        return
    print_fields(
        {
            "trace": row["trace_id"],
            "request": one_line(row["request_text"], 200),
            "result": row["result"],
            "label": row["label"]
            and ", ".join(f"{key} {value}" for key, value in row["label"].items() if value),
            "rule": row["rules"],
            "because": row["reasons"],
            "engine drift": "it differs under its own rules too" if row["engine_drift"] else None,
        }
    )
    sides = row.get("stage", row)
    pairs = {
        key: (sides["before"].get(key), sides["after"].get(key))
        for key in (*sides["before"], *sides["after"])
    }
    pairs |= {each["field"]: (each["before"], each["after"]) for each in row["delta"]}
    say()
    if not pairs:
        say(f"Neither the trace nor its replay has the stage {row['stage']['name']}.")
        return
    shown = {"": ("recorded", "replayed")} | {key: tuple(map(_shown, pair)) for key, pair in pairs.items()}
    width = max(len(was) for was, _ in shown.values())
    print_fields(
        {
            clean(key): f"{was:{width}}  {now}{'  *' if key and was != now else ''}"
            for key, (was, now) in shown.items()
        }
    )


def print_calibration(result: Calibration) -> None:
    if not result["enough_labels"]:
        say(f"Too few labels to calibrate on: {result['labels']}, and {result['labels_needed']} are needed.")
        hint("Add more with `gittrail trace review` or `gittrail trace feedback`.")
        return
    say(f"{result['labels']} labels; the mean squared error of confidence is {result['error']:.3f}.")
    if not result["proposals"]:
        say("No change of weight would lower it by much.")
        return
    rows = ((p["rule"], p["from"], p["to"], p["labels"], f"{p['error']:.3f}") for p in result["proposals"])
    print_table(("penalty", "now", "proposed", "labels", "error after"), rows)
    note(
        "Put them in a copy of the settings and run `gittrail replay --all --rules FILE`.",
        label="next",
        colour="cyan",
    )


def _shares(sides: dict[str, dict[str, int]]) -> list[str]:
    def line(counts: dict[str, int]) -> str:
        return ", ".join(
            f"{name} {count} ({count / sum(counts.values()):.0%})" for name, count in counts.items()
        )

    if not any(sides["before"].values()):
        return []
    return _both({side: line(counts) for side, counts in sides.items()})


def _went_wrong(result: Replay) -> list[str]:
    """The share of each lane that was reverted, fixed later, failed validation or was labelled `n`."""
    lines = {
        side: ", ".join(f"{lane} {count} of {result['lanes'][side][lane]}" for lane, count in counts.items())
        for side, counts in result["went_wrong"].items()
    }
    return _both(lines) if any(result["went_wrong"]["after"].values()) else []


def _both(lines: dict[str, str]) -> list[str]:
    before, after = lines["before"], lines["after"]
    return [after] if before == after else [f"before: {before}", f"after:  {after}"]


def _severity(row: ReplayRow | NotReplayed) -> tuple[int, bool, int]:
    rank = _WORST_FIRST.index(row["result"])
    if "reason" in row:
        return rank, True, 0
    before, after = row["before"], row["after"]
    return rank, before["lane"] == after["lane"], -abs(before["confidence"] - after["confidence"])


def _case(row: ReplayRow | NotReplayed) -> Sequence[object]:
    if "reason" in row:
        return row["trace_id"][:26], row["result"], "-", "-", row["reason"]
    if row["result"] == "same":
        lane = f"Lane {row['after']['lane']}"
        why = one_line(row["reasons"][0], 60 if sys.stdout.isatty() else 200)
        return row["trace_id"][:26], "same", lane, why, one_line(row["request_text"], 100)
    moves = [f"{each['field']} {_shown(each['before'])} -> {_shown(each['after'])}" for each in row["delta"]]
    by_proxy = row["result"] != "changed" and row["label"] and row["label"]["proxy"]
    result = f"{row['result']} (proxy)" if by_proxy else row["result"]
    main = [move for move in moves if ":" not in move.partition(" ")[0]] or moves
    change, rules = ", ".join(main), ", ".join(row["rules"])
    if sys.stdout.isatty():
        change, rules = one_line(change, 36), one_line(rules, 44)
    return row["trace_id"][:26], result, change, rules, one_line(row["request_text"], 100)


def _shown(value: object) -> str:
    return "-" if value is None else one_line(value, 60)
