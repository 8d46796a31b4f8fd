import argparse
import random
import sys
import time
from contextlib import suppress
from pathlib import Path

from benchmarks import drill as package
from benchmarks.drill.arrangement import missing_programs
from benchmarks.drill.audit import jobs_by_outcome, unfinished_jobs
from benchmarks.drill.run import prepared
from benchmarks.harness import hardware, print_table
from benchmarks.installation import eventually

SETTLING_SECONDS = 600


def main() -> None:
    parser = argparse.ArgumentParser(description=package.__doc__)
    parser.add_argument("--rounds", type=int, default=4, help="times that each fault happens (%(default)s)")
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=4, help="how long a fault lasts (%(default)s)")
    parser.add_argument("--seed", type=int, default=1, help="for the order of the faults")
    parser.add_argument("--log", type=Path, help="keep Recallery's logs in this file")
    options = parser.parse_args()
    if missing := missing_programs():
        sys.exit(f"Install {' and '.join(missing)} first.")
    with prepared() as drill:
        names = list(drill.faults(0).by_name()) * options.rounds
        random.Random(options.seed).shuffle(names)
        began = time.monotonic()
        drill.suffer(names, clients=options.clients, seconds=options.seconds)
        ended = time.monotonic()
        with drill.arrangement.superuser() as database:
            with suppress(AssertionError):  # the audit counts what is left
                eventually(lambda: not unfinished_jobs(database), SETTLING_SECONDS)
            settled, jobs = time.monotonic(), jobs_by_outcome(database)
        findings, ledger = drill.findings(), drill.ledger
        if options.log:
            options.log.write_text(drill.arrangement.logs())
    forgotten = sum(write.forgotten for write in ledger.writes)
    print(f"{hardware()}. {drill.suffered.total()} faults in {ended - began:.0f} s.")
    print(f"The last job ended {settled - ended:.0f} s after the last fault.")
    print(f"Acknowledged: {len(ledger.writes):,} writes ({forgotten:,} then forgotten), {len(ledger.imports)} imports.")
    print(f"Answers by status: {dict(sorted(ledger.answers.items()))}\n")
    print_table(["Jobs", "Status", "Error", "Count"], [[*kind, count] for kind, count in sorted(jobs.items())])
    print_table(
        ["Finding", "Count", "First"], [[name, len(found), found[:3] or ""] for name, found in findings.items()]
    )
    sys.exit(any(findings.values()))


if __name__ == "__main__":
    main()
