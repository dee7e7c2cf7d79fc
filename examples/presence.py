"""Which room is the phone in? An asyncio app gets packets from one receiver at a time, unevenly.

Run from the repository's root: python3 -m examples.presence
"""

import asyncio
import random

from msprt_lite import Decider

ROOMS = ["kitchen", "hall", "bedroom"]
WALK = [("kitchen", 120), ("hall", 180), ("bedroom", 300), (None, 480), ("hall", 600)]  # until, s


async def receive_packets(rng):
    """Stand in for a subscription: yield (time, packet), or (time, None) after a second without."""
    now = 0.0
    for true_room, end_time in WALK:
        print(f"{now:5.1f} s  (phone goes {f'to the {true_room}' if true_room else 'out'})")
        while now < end_time:
            interval, room = rng.expovariate(3.0), rng.choice(ROOMS)
            if true_room is None or interval > 1.0:
                now, packet = now + 1.0, None
            else:
                rssi = round(rng.gauss(-62 if room == true_room else -74, 5))
                now, packet = now + interval, {room: rssi}
            await asyncio.sleep(0)
            yield now, packet


async def main(seed=1):
    # With always_select, None can only mean that no receiver has had a packet for 20 s.
    tracker, previous_time = Decider(ROOMS, always_select=True, timeout=20), 0.0
    async for now, packet in receive_packets(random.Random(seed)):
        # Pass None too: the decider reads no clock.
        event = tracker.update(packet, elapsed=now - previous_time)
        previous_time = now
        if event:
            print(f"{now:5.1f} s  {event.selected or 'away'} ({event.reason})")


if __name__ == "__main__":
    asyncio.run(main())
