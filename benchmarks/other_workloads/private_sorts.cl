// Running medians of 9 samples, found in a private array by two textbook sorts.
#define WINDOW 9

__kernel void by_insertion(__global const float *samples, __global float *medians)
{
    float window[WINDOW];
    for (int i = 0; i < WINDOW; i++)
        window[i] = samples[get_global_id(0) + i];
    for (int i = 1; i < WINDOW; i++) {
        float sample = window[i];
        int j = i - 1;
        for (; j >= 0 && window[j] > sample; j--)
            window[j + 1] = window[j];
        window[j + 1] = sample;
    }
    medians[get_global_id(0)] = window[WINDOW / 2];
}

__kernel void by_selection(__global const float *samples, __global float *medians)
{
    float window[WINDOW];
    for (int i = 0; i < WINDOW; i++)
        window[i] = samples[get_global_id(0) + i];
    for (int i = 0; i <= WINDOW / 2; i++) {
        int least = i;
        for (int j = i + 1; j < WINDOW; j++)
            if (window[j] < window[least])
                least = j;
        float sample = window[least];
        window[least] = window[i];
        window[i] = sample;
    }
    medians[get_global_id(0)] = window[WINDOW / 2];
}
