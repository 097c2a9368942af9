/* A C program that links straight to the driver. Its argument names a scenario; see test_c_host.py. */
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

static cl_int find_device(void) { return clGetDeviceIDs(NULL, CL_DEVICE_TYPE_CPU, 1, &device, NULL); }

static void start(void)
{
    const char *source = "kernel void k(global float *x) { *x = *x / 3; }";
    REQUIRE(find_device() == CL_SUCCESS);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    REQUIRE(clBuildProgram(program, 0, NULL, "-cl-fp32-correctly-rounded-divide-sqrt", NULL, NULL) ==
            CL_SUCCESS);
}

static void *divide(void *unused)
{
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

static void *start_and_divide(void *unused)
{
    start();
    return divide(unused);
}

/* The process must end by itself when the last of its own threads has. */
static void main_leaves(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, start_and_divide, NULL);
    pthread_exit(NULL);
}

static void end_thread(cl_event event, cl_int status, void *has_run)
{
    *(volatile int *)has_run = 1;
    pthread_exit(NULL);
}

/* Python does this to a callback that comes while it shuts down. */
static void callback_ends_its_thread(void)
{
    static volatile int has_run;
    cl_event event;
    start();
    clEnqueueMarkerWithWaitList(queue, 0, NULL, &event);
    clSetEventCallback(event, CL_COMPLETE, end_thread, (void *)&has_run);
    while (!has_run)
        usleep(1000);
    divide(NULL);
}

static void guest(void)
{
    struct sigaction before[32] = {0}, after[32] = {0};
    for (int n = 1; n < 32; n++)
        sigaction(n, NULL, &before[n]);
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

static void forks(void)
{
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

static void *interrupt_when_running(void *running)
{
    while (!*(volatile int *)running)
        usleep(1000);
    kill(getpid(), SIGINT);
    return NULL;
}

static void endless(void)
{
    static int running;
    const char *source = "kernel void k(volatile global int *x) { for (;;) *x = 1; }";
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

static void late(void)
{
    atexit(divide_at_exit);
    start();
}

static void without_python(void)
{
    start();
    divide(NULL);
    REQUIRE(!dlsym(RTLD_DEFAULT, "Py_IsInitialized"));
    char line[4096];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        REQUIRE(!strstr(line, "libpython"));
    fclose(maps);
}

#define SCENARIO(name) \
    if (argc == 2 && strcmp(argv[1], #name) == 0) return name(), 0

int main(int argc, char **argv)
{
    SCENARIO(main_leaves);
    SCENARIO(callback_ends_its_thread);
    SCENARIO(guest);
    SCENARIO(forks);
    SCENARIO(endless);
    SCENARIO(late);
    SCENARIO(without_python);
    return 2;
}
