#!/usr/bin/env python3
"""Holds what `estimate` predicts from the jobs benchmark's stock runs against what the plugin's runs saved.

The argument is the benchmark's uncompressed event log. docs/estimate.md has the commands.
"""
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

JAR = Path(__file__).parent.parent / "shuffle-manager/target/rdma-shuffle-spark.jar"
STOCK, PLUGIN = "stock", "RDMA Shuffle"


def split(log):
    """Returns the application's first events, and the lines of each run by query and contender."""
    head, runs, run_of_stage = [], defaultdict(lambda: defaultdict(lambda: defaultdict(list))), {}
    for line in log:
        event = json.loads(line)
        if event["Event"] == "SparkListenerEnvironmentUpdate":
            # As a site would have it: the benchmark switches managers inside the application.
            event["Spark Properties"]["spark.shuffle.manager"] = "sort"
        if event["Event"] in ("SparkListenerEnvironmentUpdate", "SparkListenerApplicationStart"):
            head.append(json.dumps(event) + "\n")
        stage = event.get("Stage Info", event).get("Stage ID")
        label = event.get("Properties", {}).get("spark.job.description", "").split("|")
        if event["Event"] == "SparkListenerStageSubmitted" and len(label) == 3:
            run_of_stage[stage] = runs[label[0]][label[1]][label[2]]
        if stage in run_of_stage:
            run_of_stage[stage].append(line)
    return head, runs


def estimate(lines):
    with tempfile.NamedTemporaryFile("w") as log:
        log.writelines(lines)
        log.flush()
        return json.loads(subprocess.check_output(["java", "-jar", JAR, "estimate", "--json", log.name]))


def main(path):
    with open(path) as log:
        head, runs = split(log)
    jobs = defaultdict(lambda: defaultdict(list))
    for query, by_contender in runs.items():
        # Each query's first stock run is a warm-up.
        rounds = len(by_contender[STOCK]) - 1
        for contender in (STOCK, PLUGIN):
            for lines in list(by_contender[contender].values())[-rounds:]:
                jobs["TPC-H" if query.startswith("Q") else query][contender] += lines
    print(f"{'job':18}{'likely':>12}{'most':>7}{'saved':>7}{'likely bytes':>16}{'saved':>7}")
    for job, lines in jobs.items():
        stock, plugin = estimate(head + lines[STOCK]), estimate(head + lines[PLUGIN])
        low, high, most = (100 * stock["savedSeconds"][key] / stock["taskSeconds"] for key in ("low", "high", "most"))
        saved = 100 * (1 - plugin["taskSeconds"] / stock["taskSeconds"])
        fewest, many = (100 * stock["savedBytes"][key] / stock["bytesWritten"] for key in ("low", "high"))
        shrunk = 100 * (1 - plugin["bytesWritten"] / stock["bytesWritten"])
        print(f"{job:18}{low:5.0f} to {high:2.0f}%{most:6.0f}%{saved:6.0f}%{fewest:9.0f} to {many:2.0f}%{shrunk:6.0f}%")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
