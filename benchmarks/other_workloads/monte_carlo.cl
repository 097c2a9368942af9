// Particles scatter in a slab until they leave it or are absorbed. Counts those that get through.
float next_uniform(uint *state)
{
    *state = *state * 747796405u + 2891336453u;
    uint word = ((*state >> ((*state >> 28) + 4)) ^ *state) * 277803737u;
    return (((word ^ (word >> 22)) >> 8) + 1) * 0x1p-24f;
}

__kernel void transport(__global const uint *seeds, __global int *transmitted, const int particles,
                        const float thickness, const float absorption)
{
    int id = get_global_id(0), count = 0;
    uint state = seeds[id];
    for (int p = 0; p < particles; p++) {
        float x = 0.0f, direction = 1.0f;
        while (true) {
            x -= direction * log(next_uniform(&state));
            if (x > thickness) {
                count++;
                break;
            }
            if (x < 0.0f || next_uniform(&state) < absorption)
                break;
            direction = 2.0f * next_uniform(&state) - 1.0f;
        }
    }
    transmitted[id] = count;
}
