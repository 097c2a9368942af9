// Smith-Waterman: the best local alignment of one query with each of many sequences.
#define MAX_QUERY 64

__kernel void align(__constant uchar *query, const int query_length, __global const uchar *letters,
                    __global const int *starts, __global int *scores, const int sequences)
{
    int s = get_global_id(0);
    if (s >= sequences)
        return;

    int row[MAX_QUERY], best = 0;
    for (int j = 0; j < query_length; j++)
        row[j] = 0;
    for (int i = starts[s]; i < starts[s + 1]; i++) {
        uchar letter = letters[i];
        int diagonal = 0, left = 0;
        for (int j = 0; j < query_length; j++) {
            int up = row[j];
            int score = diagonal + (letter == query[j] ? 2 : -1);
            score = max(max(score, 0), max(up, left) - 2);
            best = max(best, score);
            diagonal = up;
            row[j] = left = score;
        }
    }
    scores[s] = best;
}
