/* A C program that links straight to the shim. Its argument names a scenario; see test_c_host.py. */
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

static int count_thread_states(void)
{
    void *(*main_interpreter)(void) = dlsym(RTLD_DEFAULT, "PyInterpreterState_Main");
    void *(*first)(void *) = dlsym(RTLD_DEFAULT, "PyInterpreterState_ThreadHead");
    void *(*next)(void *) = dlsym(RTLD_DEFAULT, "PyThreadState_Next");
    int count = 0;
    for (void *state = first(main_interpreter()); state; state = next(state))
        count++;
    return count;
}

static void *divide_and_keep_a_state(void *count_before)
{
    divide(NULL);
    REQUIRE(count_thread_states() == *(int *)count_before + 1);
    return NULL;
}

static void threads(void)
{
    start();
    int before = count_thread_states();
    for (int i = 0; i < 5; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, divide_and_keep_a_state, &before);
        pthread_join(thread, NULL);
    }
    REQUIRE(count_thread_states() == before);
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

/* The compiler is the only child. Writing to it once it has gone must not raise SIGPIPE. */
static void lost_compiler(void)
{
    start();
    int compiler;
    FILE *children = fopen("/proc/thread-self/children", "r");
    REQUIRE(children && fscanf(children, "%d", &compiler) == 1);
    REQUIRE(kill(compiler, SIGKILL) == 0 && waitpid(compiler, NULL, 0) == compiler);
    start();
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

static void listing(void)
{
    char name[256];
    REQUIRE(find_device() == CL_SUCCESS);
    REQUIRE(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL) == CL_SUCCESS);
    int (*is_initialized)(void) = dlsym(RTLD_DEFAULT, "Py_IsInitialized");
    REQUIRE(!is_initialized || !is_initialized());
}

static void no_device(void)
{
    cl_int status;
    REQUIRE(find_device() == CL_DEVICE_NOT_FOUND);
    REQUIRE(!clCreateContextFromType(NULL, CL_DEVICE_TYPE_CPU, NULL, NULL, &status) && status < 0);
}

static void own_python(void)
{
    void *python = dlopen(getenv("LIBPYTHON"), RTLD_NOW | RTLD_LOCAL);
    no_device();
    ((void (*)(int))dlsym(python, "Py_InitializeEx"))(0);
    start();
    divide(NULL);
}

int main(int argc, char **argv)
{
    struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"threads", threads},     {"guest", guest},           {"forks", forks},
                     {"late", late},           {"listing", listing},       {"no_device", no_device},
                     {"own_python", own_python}, {"endless", endless},     {"lost_compiler", lost_compiler}};
    for (size_t i = 0; argc == 2 && i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0)
            return scenarios[i].run(), 0;
    return 2;
}
