// Cholesky, LU and forward substitution for narrow blocks of a batch of strided matrices.
#if $is_complex
static inline $T times($T a, $T b) { return ($T)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
static inline $T conjugate($T a) { return ($T)(a.x, -a.y); }
static inline $R size_of($T a) { return fabs(a.x) + fabs(a.y); }
static inline $T over($T a, $T b) {
    const $R scale = size_of(b);
    b /= scale;
    return times(a / scale, conjugate(b)) / dot(b, b);
}
#define REAL(a) (a).x
#define FROM_REAL(a) ($T)(a, 0)
#else
static inline $T times($T a, $T b) { return a * b; }
static inline $T conjugate($T a) { return a; }
static inline $R size_of($T a) { return fabs(a); }
static inline $T over($T a, $T b) { return a / b; }
#define REAL(a) (a)
#define FROM_REAL(a) (a)
#endif

#define A(row, column) a[(row) * row_stride + (column) * column_stride]

// A work-group for each matrix.
kernel void cholesky(VIEW($T, a), VIEW(uchar, failures), long batch_stride, long row_stride,
                     long column_stride, long size) {
    const int item = get_local_id(0), items = get_local_size(0), n = size;
    a += a_offset + (long)get_group_id(0) * batch_stride;
    for (int k = 0; k < n; k++) {
        const $R square = REAL(A(k, k)), root = sqrt(square);
        if (item == 0 && square <= 0) failures[failures_offset + get_group_id(0)] = 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
        for (int i = k + item; i < n; i += items) A(i, k) = i == k ? FROM_REAL(root) : A(i, k) / root;
        barrier(CLK_GLOBAL_MEM_FENCE);
        const int rest = n - k - 1;
        for (int e = item; e < rest * rest; e += items) {
            const int i = k + 1 + e / rest, j = k + 1 + e % rest;
            if (j <= i) A(i, j) -= times(A(i, k), conjugate(A(j, k)));
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

// Gaussian elimination with partial pivoting, a work-group for each matrix. A column of zeros is
// skipped, and leaves a zero on the diagonal.
kernel void eliminate(VIEW($T, a), VIEW(int, pivots), long batch_stride, long row_stride,
                      long column_stride, long size, long columns, long start, long stop) {
    local $R sizes[256];
    local int rows[256];
    const int item = get_local_id(0), items = get_local_size(0), n = size;
    a += a_offset + (long)get_group_id(0) * batch_stride;
    for (int k = start; k < stop; k++) {
        $R largest = -1;
        int row = k;
        for (int i = k + item; i < n; i += items) {
            const $R own = size_of(A(i, k));
            if (own > largest) largest = own, row = i;
        }
        sizes[item] = largest;
        rows[item] = row;
        for (int reach = items / 2; reach > 0; reach /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (item < reach && sizes[item + reach] > sizes[item]) {
                sizes[item] = sizes[item + reach];
                rows[item] = rows[item + reach];
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        row = rows[0];
        if (item == 0) pivots[pivots_offset + get_group_id(0) * size + k] = row;
        for (long j = item; j < columns && row != k; j += items) {
            const $T upper = A(k, j);
            A(k, j) = A(row, j);
            A(row, j) = upper;
        }
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        const $T pivot = A(k, k);
        for (int i = k + 1 + item; i < n && size_of(pivot) != 0; i += items)
            A(i, k) = over(A(i, k), pivot);
        barrier(CLK_GLOBAL_MEM_FENCE);
        const int width = stop - k - 1;
        for (int e = item; e < (n - k - 1) * width; e += items) {
            const int i = k + 1 + e / width, j = k + 1 + e % width;
            A(i, j) -= times(A(i, k), A(k, j));
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

// A work-item for each column of the right side.
kernel void substitute(VIEW(const $T, a), VIEW($T, b), long batch_stride, long row_stride,
                       long column_stride, long b_batch_stride, long b_row_stride,
                       long b_column_stride, long batches, long size, long columns,
                       long has_unit_diagonal) {
    const long column = get_global_id(0), batch = get_global_id(1);
    if (column >= columns || batch >= batches) return;
    a += a_offset + batch * batch_stride;
    b += b_offset + batch * b_batch_stride + column * b_column_stride;
    for (long i = 0; i < size; i++) {
        $T total = b[i * b_row_stride];
        for (long j = 0; j < i; j++) total -= times(A(i, j), b[j * b_row_stride]);
        b[i * b_row_stride] = has_unit_diagonal ? total : over(total, A(i, i));
    }
}
