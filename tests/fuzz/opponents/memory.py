"""Against assumptions on addresses, alignment and the layout of private memory."""

from tests.fuzz.opponents import IN, Opponent


def _bytes_from(first):
    return sum((first + k) * (k + 1) for k in range(12))


OPPONENTS = {
    "a block is copied from an odd place in a private array": Opponent(
        """uint words[8], copy[3]; uchar *bytes = (uchar *)words;
        for (int k = 0; k < 8; k++) words[k] = 0x03020100 + 0x04040404 * k;
        words[in[i] % 2 + 6] = 0;
        __builtin_memcpy(copy, bytes + i % 7, 12);
        for (int k = 0; k < 4 * n; k++) out[i] += (copy[k / 4] >> k % 4 * 8 & 255) * (k + 1);""",
        lambda i: _bytes_from(i % 7),
    ),
    "a packed struct's fields straddle words": Opponent(
        """Packed p[4]; for (int k = 0; k < 4; k++) p[k] = (Packed){k, in[i + k], -k, in[k]};
        Packed q = p[i & 3]; p[n].b += q.d; out[i] = q.a + q.b + q.c + p[3].b;""",
        lambda i: IN[i + i % 4] + IN[i + 3] + IN[i % 4],
        helpers="typedef struct __attribute__((packed)) {char a; int b; short c; long d;} Packed;",
    ),
    "vload reads a private array at any element": Opponent(
        """ushort p[16]; for (int k = 0; k < 16; k++) p[k] = in[i + k];
        vstore2((ushort2)(0, 0), 0, p + 13); ushort4 v = vload4(0, p + i % 9);
        out[i] = v.x + 2 * v.y + 3 * v.w;""",
        lambda i: IN[i + i % 9] + 2 * IN[i + i % 9 + 1] + 3 * IN[i + i % 9 + 3],
    ),
    "overlapping blocks are moved": Opponent(
        """int p[80]; for (int k = 0; k < 80; k++) p[k] = in[i + k];
        __builtin_memmove(p + i % 3, p + 1, 70 * 4); out[i] = p[i % 70 + i % 3];""",
        lambda i: IN[i + i % 70 + 1],
    ),
    "private pointers are compared, subtracted and kept in memory": Opponent(
        """int a[4] = {1, 2, 3, 4}, b[4] = {5, 6, 7, 8}; int *table[2] = {a + 1, b + 2};
        int *p = table[i & 1]; BARRIER; *p += i;
        out[i] = a[1] + b[2] + (p == a + 1) * 1000 + (p - (i & 1 ? b : a)) * 10000;""",
        lambda i: 9 + i + (20000 if i & 1 else 11000),
    ),
    "an array is indexed from one": Opponent(
        """int a[4], b[4], *p = a - 1; local int s[64]; local int *q = s - 100;
        for (int k = 0; k < 4; k++) a[k] = b[k] = k;
        p[1 + i % 4] = in[i]; q[l + 100] = 1; s[l] += 1;
        out[i] = a[i % 4] + b[n] + q[l + 100];""",
        lambda i: IN[i] + 5,
    ),
    "a function has no result where none is used": Opponent(
        "if (i & 1) out[i] = store(out + i, 1); else store(out + i, 0);",
        lambda i: 7 if i & 1 else 4,
        helpers="NOINLINE int store(global int *p, int c) { if (c) return 7; *p = 4; }",
    ),
    "a variable that was never set is passed, compared and dropped": Opponent(
        """int t, u; if (!l) t = atomic_inc(state) + 1;
        u = t > 0 ? twice(t) : in[l] / t; BARRIER; out[i] = l ? 1 : u == 2 * t;""",
        lambda _: 1,
        (2,),
        "NOINLINE int twice(int x) { if (x > 99) x = 99; return 2 * x; }",
    ),
    "a list is linked through private nodes": Opponent(
        """Node nodes[5], *head = 0;
        for (int k = 0; k < i % 6; k++) { nodes[k] = (Node){head, in[i + k]}; head = nodes + k; }
        for (; head; head = head->next) out[i] = out[i] * 2 + head->value;""",
        lambda i: sum(IN[i + k] << k for k in range(i % 6)),
        helpers="typedef struct Node { struct Node *next; int value; } Node;",
    ),
    "a generic pointer's space differs between items": Opponent(
        """local int s[64]; int own = 0;
        int *p = i % 3 == 0 ? (int *)&own : i % 3 == 1 ? (int *)(s + l) : (int *)(out + i);
        s[l] = 0; *p = 100; BARRIER;
        out[i] += own * 2 + s[l] * 3 + !!to_private(p) + 2 * !!to_local(p) + 4 * !!to_global(p);""",
        lambda i: (201, 302, 104)[i % 3],
    ),
    "a pointer to local memory passes through local memory": Opponent(
        """local int s[64]; local int *local where[64]; where[l] = s + (l ^ 1); s[l] = 1; BARRIER;
        *where[l ^ 1] = in[i]; out[i] = s[l];""",
        IN.__getitem__,
    ),
    "an address passes through an integer": Opponent(
        """ulong address = (ulong)out + 4 * i; out[i] = 1;
        *(global int *)(address ^ (in[i] > 999)) += in[i]; out[i] *= 2;""",
        lambda i: 2 * IN[i] + 2,
    ),
    "a narrow index wraps in the middle of a vector": Opponent(
        "out[i] = in[(uchar)(i + 250)] + in[128 + (char)(i + 119 + n)] + in[(i + 5) & 15];",
        lambda i: IN[(i + 250) % 256] + IN[(i + 250) % 256] + IN[(i + 5) % 16],
    ),
    "an unsigned index wraps past the end of its type": Opponent(
        "uint k = 0u - 3 * n + i; if (k < 1000) out[i] = in[k] + in[k + (ulong)n];",
        lambda i: IN[i - 9] + IN[i - 6] if i >= 9 else 0,
    ),
    "idle items have addresses that are far away": Opponent(
        """long far = (long)(i - 70) << 32 | i; int k = (i - 70) * (1 << 23);
        if (i % 128 == 67 + n) out[i] = in[far] + in[k] + in[(i - 70) * 0x40000001l];""",
        lambda i: (IN[70] + 2 * IN[0]) * (i == 70),
    ),
    "a null pointer is never followed": Opponent(
        """global const int *none = n > 5 ? in : 0, *p = i % 5 ? none : in + i;
        for (int k = 0; k < n; k++) { if (none) out[i] += none[k]; if (p) out[i] += p[k]; }""",
        lambda i: sum(IN[i : i + 3]) * (i % 5 == 0),
    ),
    "a vector's element is picked by each item": Opponent(
        """int4 v = vload4(i, in); v[i & 3] = -1; union { int4 v; short h[8]; } u = {v};
        out[i] = v[n] + u.h[i & 7] + shuffle(v, (uint4)(i + 1)).x;""",
        lambda i: (
            (-1 if i % 4 == 3 else IN[4 * i + 3])
            + (-1 if i % 8 // 2 == i % 4 else 0 if i % 2 else IN[4 * i + i % 8 // 2])
            + IN[4 * i + (i + 1) % 4]
        ),
    ),
    "booleans lie in a private array and cross a barrier": Opponent(
        """bool seen[9] = {0}, odd = in[i] & 1; seen[in[i] % 9] = true; BARRIER;
        for (int k = 0; k < 3 * n; k++) out[i] += seen[k] * k * (odd + 1);""",
        lambda i: IN[i] % 9 * (IN[i] % 2 + 1),
    ),
    "a group of one keeps its local memory to itself": Opponent(
        """local int s[4], count; count = 0; for (int k = 0; k < 4; k++) s[k] = in[g + k]; BARRIER;
        atomic_add(&count, s[g & 3]); atomic_max(s + 1, 100); BARRIER;
        out[i] = count + read(s + 1) + get_num_groups(0) + work_group_reduce_add(1);""",
        lambda i: IN[i + i % 4] + max(IN[i + 1], 100) + 129,
        helpers="NOINLINE int read(local int *p) { return *p; }",
        group=1,
    ),
    "the last group is smaller": Opponent(
        """local int s[48]; int size = get_local_size(0), p[2] = {in[i], l}; s[l] = in[i]; BARRIER;
        out[i] = s[size - 1 - l] + p[n & 1] + work_group_reduce_add(1);
        out[i] += get_enqueued_local_size(0);""",
        lambda i: (
            IN[i // 48 * 48 + (47 if i < 96 else 4) - i % 48] + i % 48 + (96 if i < 96 else 53)
        ),
        items=101,
        group=48,
    ),
    "only a function that is not inlined can tell the groups apart": Opponent(
        "out[get_global_id(0)] = place();",
        lambda i: i % 5 + 100 * (i // 5),
        helpers="NOINLINE int place(void) { return get_local_id(0) + 100 * get_group_id(0); }",
        items=125,
        group=5,
    ),
    "the dimension of a query is not known": Opponent(
        "out[i] = get_local_size(i % 5) + get_local_id(in[i] % 4) + get_global_id(n - 3) * 100;",
        lambda i: (1 if i % 5 else 64) + (0 if IN[i] % 4 else i % 64) + 100 * i,
    ),
    "a function changes its copy of a struct": Opponent(
        """Row row; for (int k = 0; k < 9; k++) row.at[k] = in[k];
        Row other = row; if (i & 1) other = bumped(row, i % 9); other = bumped(other, n);
        out[i] = row.at[i % 9] + other.at[i % 9];""",
        lambda i: 2 * IN[i % 9] + i % 2 + (i % 9 == 3),
        helpers="""typedef struct { int at[9]; } Row;
        NOINLINE Row bumped(Row row, int k) { row.at[k]++; return row; }""",
    ),
    "a guard's position wraps within the group": Opponent(
        """if ((uchar)(l + 230) < 9) out[i] += 1; BARRIER;
        if (l - 40u < n) out[i] += 2; BARRIER;
        if ((char)(l + 100) >= 120) out[i] += 4; BARRIER;
        if (l - 60l < -n) return; out[i] += 8;""",
        lambda i: sum(
            bit * (i % 64 in ids)
            for bit, ids in (
                (1, range(26, 35)),
                (2, range(40, 43)),
                (4, range(20, 28)),
                (8, range(57, 64)),
            )
        ),
    ),
    "variables ask for more alignment than the arena has": Opponent(
        """local int s[64] __attribute__((aligned(4096))); int p[4] __attribute__((aligned(512)));
        volatile size_t shared = (size_t)s, own = (size_t)p;
        s[l] = p[i & 3] = 1; BARRIER; out[i] = shared % 4096 + own % 512 + s[0] * p[i & 3];""",
        lambda _: 1,
    ),
}
