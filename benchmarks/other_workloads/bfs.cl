// One level of a breadth-first search: the vertices at `depth` claim their unvisited neighbours.
__kernel void expand(__global const int *first_edge, __global const int *targets,
                     __global int *depths, const int vertices, const int depth)
{
    int v = get_global_id(0);
    if (v >= vertices || depths[v] != depth)
        return;
    for (int e = first_edge[v]; e < first_edge[v + 1]; e++) {
        int neighbour = targets[e];
        if (depths[neighbour] < 0)
            atomic_cmpxchg(&depths[neighbour], -1, depth + 1);
    }
}
