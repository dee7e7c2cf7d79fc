"""A service keeps a decider for each of 10,000 users in SQLite, and nothing in memory.

Each phone uploads a few scores at a time, and the service answers with what its owner is doing.
Run from the repository's root: python3 -m examples.service
"""

import json
import random
import sqlite3

from msprt_lite import Decider

ACTIVITIES = ["still", "walking", "cycling"]
USER_COUNT, SAMPLE_COUNT = 10_000, 4
UPLOADER_COUNTS = [USER_COUNT] + [1000] * 4  # every user uploads once, and a tenth five times


def handle_request(db, user, samples):
    """One request: load the user's decider, feed it, and store it again."""
    decider = Decider(ACTIVITIES)
    row = db.execute("SELECT state FROM deciders WHERE user = ?", (user,)).fetchone()
    if row:
        decider.restore(json.loads(row[0]))
    for sample in samples:
        decider.update(sample)
    db.execute("REPLACE INTO deciders VALUES (?, ?)", (user, json.dumps(decider.snapshot())))
    return decider.selected


def main(seed=1):
    rng = random.Random(seed)
    db = sqlite3.connect(":memory:")  # give a file name to outlive the process
    db.execute("CREATE TABLE deciders (user INTEGER PRIMARY KEY, state TEXT)")
    activities = [rng.choice(ACTIVITIES) for _ in range(USER_COUNT)]
    for upload, phones in enumerate(UPLOADER_COUNTS, 1):
        right = undecided = 0
        with db:  # commits
            for user, activity in enumerate(activities[:phones]):
                means = [2.0 * (name == activity) for name in ACTIVITIES]
                samples = [[rng.gauss(mean, 1.0) for mean in means] for _ in range(SAMPLE_COUNT)]
                answer = handle_request(db, user, samples)
                right += answer == activity
                undecided += answer is None
        print(f"upload {upload}: {right / phones:.1%} right, {undecided / phones:.1%} undecided")
    users, size = db.execute("SELECT count(*), avg(length(state)) FROM deciders").fetchone()
    print(f"stored: {users} deciders of {size:.0f} bytes")
    db.close()


if __name__ == "__main__":
    main()
