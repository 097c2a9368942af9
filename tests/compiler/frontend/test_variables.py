import numpy as np

from tests.support import build, launch

SOURCE = """
constant int table[] = {10, 20, 30};
global int counter = 5;
global long zeros[1000];
global struct { char tag; float4 v; global int *to; } record = {'x', (float4)(4), &counter};
constant int *global cursor = &table[1];
global long *constant last = &zeros[999];

kernel void advance() {
    static global int calls;
    *record.to += ++calls;
    *last += *cursor++;
}

kernel void show(global int *out) {
    out[0] = counter;
    out[1] = zeros[999];
    out[2] = cursor - table;
    out[3] = record.tag + record.v.w;
}
"""


def test_kernels_share_the_variables_of_their_program_alone(context, queue):
    def state(program):
        out = np.zeros(4, np.int32)
        launch(queue, program.show, 1, None, out)
        return out.tolist()

    first, second = (build(context, SOURCE, "-cl-std=CL3.0") for _ in range(2))
    advance = first.advance
    for _ in range(2):
        launch(queue, advance, 1, None)
    assert state(first) == [8, 50, 3, 124]
    assert state(second) == [5, 0, 1, 124]
