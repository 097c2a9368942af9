/* A C program that links straight to the driver. Its argument names a scenario; see test_c_host.py.
 */
#include <dlfcn.h>
#include <fenv.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (printf("failed: %s\n", #condition), exit(1)))

static cl_device_id device;
static cl_context context;
static cl_program program;
static cl_command_queue queue;

static cl_int find_device(void) {
    return clGetDeviceIDs(NULL, CL_DEVICE_TYPE_CPU, 1, &device, NULL);
}

static void start(void) {
    const char* source = "kernel void k(global float *x) { *x = *x / 3; }";
    REQUIRE(find_device() == CL_SUCCESS);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    REQUIRE(clBuildProgram(program, 0, NULL, "-cl-fp32-correctly-rounded-divide-sqrt", NULL,
                           NULL) == CL_SUCCESS);
}

static void* divide(void* unused) {
    float x = 1;
    size_t one = 1;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof x, &x, NULL);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof x, &x, 0, NULL, NULL);
    REQUIRE(x == 0x1.555556p-2f);
    REQUIRE(clReleaseKernel(kernel) == CL_SUCCESS && clReleaseMemObject(buffer) == CL_SUCCESS);
    return unused;
}

static void* start_and_divide(void* unused) {
    start();
    return divide(unused);
}

/* The process must end by itself when the last of its own threads has. */
static void main_leaves(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, start_and_divide, NULL);
    pthread_exit(NULL);
}

static void* work_while_cancelled(void* has_worked) {
    pthread_cancel(pthread_self());
    start_and_divide(NULL);
    *(int*)has_worked = 1;
    pthread_testcancel();
    return NULL;
}

/* The request is pending during every call, so any cancellation point in one would act on it. */
static void cancelled(void) {
    int has_worked = 0;
    pthread_t thread;
    void* ending;
    pthread_create(&thread, NULL, work_while_cancelled, &has_worked);
    pthread_join(thread, &ending);
    REQUIRE(has_worked && ending == PTHREAD_CANCELED);
    divide(NULL);
}

static void end_thread(cl_event event, cl_int status, void* has_run) {
    *(volatile int*)has_run = 1;
    pthread_exit(NULL);
}

/* Python does this to a callback that comes while it shuts down. */
static void callback_ends_its_thread(void) {
    static volatile int has_run;
    cl_event event;
    start();
    clEnqueueMarkerWithWaitList(queue, 0, NULL, &event);
    clSetEventCallback(event, CL_COMPLETE, end_thread, (void*)&has_run);
    while (!has_run) usleep(1000);
    divide(NULL);
}

static void guest(void) {
    struct sigaction before[32] = {0}, after[32] = {0};
    for (int n = 1; n < 32; n++) sigaction(n, NULL, &before[n]);
    start();
    fesetround(FE_TOWARDZERO);
    divide(NULL);
    REQUIRE(fegetround() == FE_TOWARDZERO);
    volatile float one = 1;
    REQUIRE(one / 3 == 0x1.555554p-2f);
    for (int n = 1; n < 32; n++) {
        sigaction(n, NULL, &after[n]);
        REQUIRE(before[n].sa_handler == after[n].sa_handler);
    }
    REQUIRE(strcmp(setlocale(LC_CTYPE, NULL), "C") == 0 && !getenv("LC_CTYPE"));
}

static void forks(void) {
    start();
    divide(NULL);
    int status;
    if (fork() == 0) {
        divide(NULL);
        exit(0);
    }
    REQUIRE(wait(&status) > 0 && status == 0);
    divide(NULL);
}

static void* interrupt_when_running(void* running) {
    while (!*(volatile int*)running) usleep(1000);
    kill(getpid(), SIGINT);
    return NULL;
}

static void endless(void) {
    static int running;
    const char* source = "kernel void k(volatile global int *x) { for (;;) *x = 1; }";
    signal(SIGINT, SIG_DFL);
    start();
    cl_program spin = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    REQUIRE(clBuildProgram(spin, 0, NULL, NULL, NULL, NULL) == CL_SUCCESS);
    cl_kernel kernel = clCreateKernel(spin, "k", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof running, &running, NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    pthread_t thread;
    pthread_create(&thread, NULL, interrupt_when_running, &running);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){1}, NULL, 0, NULL, NULL);
    clFinish(queue);
}

static void divide_at_exit(void) { divide(NULL); }

static void late(void) {
    atexit(divide_at_exit);
    start();
}

static void without_python(void) {
    start();
    divide(NULL);
    REQUIRE(!dlsym(RTLD_DEFAULT, "Py_IsInitialized"));
    char line[4096];
    FILE* maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps)) REQUIRE(!strstr(line, "libpython"));
    fclose(maps);
}

enum { CROWD = 8, ITEMS = 64 };
static cl_command_queue shared_queues[2];
static _Atomic int callbacks_owed;

static void count_callback(cl_event event, cl_int status, void* unused) { callbacks_owed--; }

/* A chain of launches that are not atomic, so the sum is right only if their order is kept. */
static void* chain_launches(void* seed) {
    unsigned state = (size_t)seed;
    int x[ITEMS] = {0}, rounds = atoi(getenv("ROUNDS"));
    cl_command_queue own = clCreateCommandQueue(context, device, 0, NULL);
    cl_command_queue queues[] = {own, own, shared_queues[0], shared_queues[1]};
    cl_kernel kernels[] = {clCreateKernel(program, "brief", NULL),
                           clCreateKernel(program, "looping", NULL)};
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof x, x, NULL);
    cl_event last, next;
    clEnqueueMarkerWithWaitList(own, 0, NULL, &last);
    for (int i = 0; i < rounds; i++) {
        cl_command_queue chosen = queues[rand_r(&state) % 4];
        cl_kernel kernel = kernels[rand_r(&state) % 2];
        int extra = rand_r(&state) % 32;
        cl_event waits[] = {last, extra == 0 ? clCreateUserEvent(context, NULL) : last};
        clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
        REQUIRE(!clEnqueueNDRangeKernel(chosen, kernel, 1, NULL, (size_t[]){ITEMS}, NULL, 2, waits,
                                        &next));
        if (extra == 0) REQUIRE(!clSetUserEventStatus(waits[1], 0) && !clReleaseEvent(waits[1]));
        if (extra == 1) REQUIRE(!clFinish(chosen));
        if (extra == 2) REQUIRE(!clEnqueueBarrierWithWaitList(chosen, 0, NULL, NULL));
        if (extra == 3)
            callbacks_owed++, clSetEventCallback(next, CL_COMPLETE, count_callback, NULL);
        if (extra > 27) REQUIRE(!clWaitForEvents(1, &next));
        clReleaseEvent(last);
        last = next;
    }
    REQUIRE(!clEnqueueReadBuffer(own, buffer, CL_TRUE, 0, sizeof x, x, 1, &last, NULL));
    for (int i = 0; i < ITEMS; i++) REQUIRE(x[i] == rounds);
    return NULL;
}

static void crowd(void) {
    const char* source =
        "kernel void brief(global int *x) { x[get_global_id(0)]++; }"
        "kernel void looping(volatile global int *x) {"
        "    x += get_global_id(0);"
        "    for (int goal = *x + 1; *x < goal;) ++*x;"
        "}";
    start();
    program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    REQUIRE(clBuildProgram(program, 0, NULL, NULL, NULL, NULL) == CL_SUCCESS);
    shared_queues[0] = queue;
    shared_queues[1] =
        clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    pthread_t threads[CROWD];
    for (size_t i = 0; i < CROWD; i++) pthread_create(&threads[i], NULL, chain_launches, (void*)i);
    for (size_t i = 0; i < CROWD; i++) pthread_join(threads[i], NULL);
    while (callbacks_owed) usleep(1000);
}

#define SCENARIO(name) \
    if (argc == 2 && strcmp(argv[1], #name) == 0) return name(), 0

int main(int argc, char** argv) {
    SCENARIO(main_leaves);
    SCENARIO(callback_ends_its_thread);
    SCENARIO(cancelled);
    SCENARIO(crowd);
    SCENARIO(guest);
    SCENARIO(forks);
    SCENARIO(endless);
    SCENARIO(late);
    SCENARIO(without_python);
    return 2;
}
