// One step of a D2Q9 lattice Boltzmann fluid on a torus: stream, then collide or bounce back.
__constant int DX[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
__constant int DY[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
__constant int OPPOSITE[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
__constant float WEIGHT[9] = {4 / 9.0f,  1 / 9.0f,  1 / 9.0f,  1 / 9.0f, 1 / 9.0f,
                              1 / 36.0f, 1 / 36.0f, 1 / 36.0f, 1 / 36.0f};

__kernel void advance(__global const float *in, __global float *out, __global const uchar *solid,
                      const int nx, const int ny, const float omega)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= nx || y >= ny)
        return;
    int cell = y * nx + x, cells = nx * ny;

    float f[9], density = 0.0f, ux = 0.0f, uy = 0.0f;
    for (int q = 0; q < 9; q++) {
        int from_x = (x - DX[q] + nx) % nx, from_y = (y - DY[q] + ny) % ny;
        f[q] = in[q * cells + from_y * nx + from_x];
        density += f[q];
        ux += DX[q] * f[q];
        uy += DY[q] * f[q];
    }

    if (solid[cell]) {
        for (int q = 0; q < 9; q++)
            out[q * cells + cell] = f[OPPOSITE[q]];
        return;
    }
    ux /= density;
    uy /= density;
    for (int q = 0; q < 9; q++) {
        float along = 3.0f * (DX[q] * ux + DY[q] * uy);
        float shape = 1.0f + along + 0.5f * along * along - 1.5f * (ux * ux + uy * uy);
        out[q * cells + cell] = f[q] + omega * (WEIGHT[q] * density * shape - f[q]);
    }
}
