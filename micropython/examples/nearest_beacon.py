"""Which BLE beacon is nearest? Packets come at uneven times, and many are lost."""

from time import sleep_ms, ticks_diff, ticks_ms

from bluetooth import BLE

from msprt_lite import Decider

SCAN_RESULT = 5
ROOMS = {  # by the beacon's address
    b"\xc0\x00\x00\x00\x00\x01": "kitchen",
    b"\xc0\x00\x00\x00\x00\x02": "hall",
    b"\xc0\x00\x00\x00\x00\x03": "bedroom",
}
decider = Decider(sorted(ROOMS.values()), timeout=10)  # Time is in seconds, as `elapsed` is.
received = {}


def handle_scan_result(event, data):
    if event == SCAN_RESULT:
        _, address, _, rssi, _ = data
        room = ROOMS.get(bytes(address))
        if room:
            received[room] = rssi


radio = BLE()
radio.active(True)
radio.irq(handle_scan_result)
radio.gap_scan(0, 30000, 30000)  # Scan continuously.

previous_ms = ticks_ms()
while True:
    sleep_ms(200)
    packets, received = received, {}
    now_ms = ticks_ms()  # This counter wraps; ticks_diff allows for that.
    event = decider.update(packets or None, elapsed=ticks_diff(now_ms, previous_ms) / 1000)
    previous_ms = now_ms
    if event:
        print(event.selected)
