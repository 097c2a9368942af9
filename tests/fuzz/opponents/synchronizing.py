"""Against the assumption that work-items see each other's writes only at barriers."""

from tests.fuzz.opponents import IN, Opponent

_LOCKS = """
#define FENCE mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE)
#define LOCK(p) while (atomic_cmpxchg(p, 0, 1)); FENCE
#define UNLOCK(p) FENCE; atomic_xchg(p, 0)
"""


def _ones(_):
    return 1


OPPONENTS = {
    "a lock is tried inside the loop that holds the critical section": Opponent(
        """int t = -1;
        while (t < 0) if (!atomic_xchg(state, 1)) { FENCE; t = state[1]++; UNLOCK(state); }
        out[t] = 1;""",
        _ones,
        (0, 128),
        _LOCKS,
    ),
    "a lock is taken in a function that is not inlined": Opponent(
        "lock(state); int t = state[1]++; unlock(state); out[t] = 1;",
        _ones,
        (0, 128),
        _LOCKS
        + """NOINLINE void lock(global int *p) { LOCK(p); }
        NOINLINE void unlock(global int *p) { UNLOCK(p); }""",
    ),
    "a loop waits through a function that is not inlined": Opponent(
        "while (!try_lock(state)); FENCE; int t = state[1]++; UNLOCK(state); out[t] = 1;",
        _ones,
        (0, 128),
        _LOCKS + "NOINLINE bool try_lock(global int *p) { return !atomic_xchg(p, 1); }",
    ),
    "a ticket lock": Opponent(
        """int ticket = atomic_inc(state); while (atomic_or(state + 1, 0) != ticket); FENCE;
        int t = state[2]++; FENCE; atomic_inc(state + 1); out[t] = 1;""",
        _ones,
        (128, 128, 128),
        _LOCKS,
    ),
    "a semaphore gives back what it could not have": Opponent(
        """while (atomic_inc(state) != 0) atomic_dec(state);
        FENCE; int t = state[1]++; FENCE; atomic_dec(state); out[t] = 1;""",
        _ones,
        (0, 64),
        _LOCKS,
        items=64,
    ),
    "a lock is a bit that a retried swap sets": Opponent(
        """int seen;
        do seen = atomic_or(state, 0);
        while (seen & 1 || atomic_cmpxchg(state, seen, seen | 1) != seen);
        FENCE; int t = state[1]++; FENCE; atomic_and(state, ~1); out[t] = 1;""",
        _ones,
        (0, 128),
        _LOCKS,
    ),
    "a lock is a C11 flag": Opponent(
        """global atomic_int *lock = (global atomic_int *)state; int free = 0;
        while (!atomic_compare_exchange_weak(lock, &free, 1)) free = 0;
        int t = state[1]++; atomic_store(lock, 0); out[t] = 1;""",
        _ones,
        (0, 128),
    ),
    "each item waits for the one before it": Opponent(
        """int t = atomic_inc(state); volatile global int *done = out;
        if (t) while (!done[t - 1]);
        done[t] = t ? done[t - 1] + 1 : 1;""",
        lambda i: i + 1,
        (128,),
    ),
    "the last item to arrive reads what all wrote": Opponent(
        """out[i] = in[i]; FENCE;
        if (atomic_inc(state) != 127) return;
        FENCE; for (int k = 0; k < 128; k++) state[1] += out[k];""",
        IN.__getitem__,
        (128, sum(IN[:128])),
        _LOCKS,
    ),
    "sub-groups exchange through local memory": Opponent(
        """local int s[64]; int sum = 0, first = l - get_sub_group_local_id();
        for (int k = 0; k < n; k++) {
            s[l] = in[k] + (l != first);
            sub_group_barrier(CLK_LOCAL_MEM_FENCE);
            sum += s[first];
            sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        }
        BARRIER; out[i] = sum;""",
        lambda _: sum(IN[:3]),
    ),
    "a restrict pointer's element changes at a barrier in a function": Opponent(
        "out[i] = rotated(out + g * 64, l, in[i]);",
        lambda i: IN[i ^ 1] + 1,
        helpers="""NOINLINE void wait(void) { BARRIER; }
        int rotated(global int *restrict p, int l, int v) {
            p[l] = v; wait(); p[l ^ 1] += 1; wait(); int r = p[l]; p[l] = 0; wait();
            p[l ^ 1] = r; wait(); return p[l]; }""",
    ),
    "a copy that the group makes changes what an item read before": Opponent(
        """local int s[64]; out[i] = 5; s[l] = in[i]; BARRIER;
        event_t e = async_work_group_copy(out + g * 64, s, 64, 0); wait_group_events(1, &e);
        BARRIER; out[i] += 1;""",
        lambda i: IN[i] + 1,
    ),
    "the first vector has returned before the others keep a value": Opponent(
        """if (l < 32) return;
        int t = in[g] * n; BARRIER; out[i] = t; BARRIER; if (l == 63) out[i] += t;""",
        lambda i: IN[i // 64] * 3 * ((i % 64 >= 32) + (i % 64 == 63)),
    ),
    "no item is busy in the region that picks the next one": Opponent(
        """int k = 0, t = 0;
        do { t += in[k]; if (l > 60 + n * k) out[i] += t; BARRIER; } while (in[++k] < 20);
        out[i] += t;""",
        lambda i: sum(IN[:5]) + (i % 64 > 60) * IN[0],
    ),
    "a load under a lock differs between items, and lives across a barrier": Opponent(
        "LOCK(state); int t = state[1]; state[1] = t + 1; UNLOCK(state); BARRIER; out[t] = 1;",
        _ones,
        (0, 128),
        _LOCKS,
    ),
    "a load under a local lock decides a branch after a barrier": Opponent(
        """local int lock, next; if (!l) lock = next = 0; BARRIER;
        LOCK(&lock); int t = next++; UNLOCK(&lock); BARRIER;
        for (int k = 0; k <= t; k++) if (k == t) out[g * 64 + k] = 1;""",
        _ones,
        helpers=_LOCKS,
    ),
    "any free lock of a few will do": Opponent(
        """int k = i; while (atomic_xchg(state + (k & 3), 1)) k++;
        out[i] = 1; UNLOCK(state + (k & 3));""",
        _ones,
        (0, 0, 0, 0),
        _LOCKS,
    ),
}
