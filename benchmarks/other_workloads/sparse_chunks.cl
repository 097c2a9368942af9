// A sparse product written for CPUs: each of a few work-items takes a long run of rows.
__kernel void multiply(__global const int *row_start, __global const int *columns,
                       __global const double *values, __global const double *x, __global double *y,
                       const int rows)
{
    int each = (rows + get_global_size(0) - 1) / get_global_size(0);
    int first = get_global_id(0) * each, end = min(first + each, rows);
    for (int row = first; row < end; row++) {
        double sum = 0;
        for (int j = row_start[row]; j < row_start[row + 1]; j++)
            sum += values[j] * x[columns[j]];
        y[row] = sum;
    }
}
