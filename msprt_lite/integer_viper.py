# Generated from IntDecider.update by micropython/build.py. Do not edit.
# mypy: ignore-errors
# ruff: noqa
# fmt: off
import sys
from array import array

if sys.implementation.name == "micropython":
    def create_array(values):
        return array("i", values)

    @micropython.viper
    def update(self, sample) -> bool:
        state = ptr32(self._state)
        count = state[0]
        if int(len(sample)) != count:
            raise ValueError('sample needs one reading per channel')
        threshold = state[3]
        weight = 1
        offset = 7
        for i in range(count):
            reading = int(sample[i])
            if reading < -32768 or reading > 65535:
                raise ValueError('readings must be -32768 to 65535')
            reading += 1048576
            state[offset] = reading
            change = reading - state[offset + 1]
            if change > threshold or change + threshold < 0:
                change = reading - state[offset + 2]
                if change > threshold or change + threshold < 0:
                    weight = 0
            offset += 4
        if weight or state[4] == 4:
            weight = 1
            state[4] = 0
        else:
            state[4] += 1
        lower_bound = state[5] - state[1]
        maximum = runner_up = leader_index = 0
        offset = 7
        for i in range(count):
            reading = state[offset]
            state[offset + 2] = state[offset + 1]
            state[offset + 1] = reading
            total = state[offset + 3] - lower_bound
            if total < 0:
                total = 0
            total += weight * reading
            state[offset + 3] = total
            if total > maximum:
                runner_up = maximum
                maximum = total
                leader_index = i
            elif total > runner_up:
                runner_up = total
            offset += 4
        state[5] = maximum
        lead = maximum - runner_up
        if leader_index == state[6] or lead <= state[2]:
            return False
        state[6] = leader_index
        self.selected = self._names[leader_index]
        return True
