/* C hosts for test_guest.py. The first argument names a scenario.
 * With -DEMBED it embeds Python, and with -shared it is an extension for ctypes. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#ifdef EMBED
#include <Python.h>
#endif
#include <CL/cl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define OK(status) ((status) ? (printf("line %d failed\n", __LINE__), exit(1)) : (void)0)

static cl_context context;
static cl_command_queue queue;

static void start(void) {
    if (context) return;
    cl_device_id device;
    OK(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
}

static cl_program build(const char* source, size_t length) {
    start();
    cl_program program = clCreateProgramWithSource(context, 1, &source, &length, NULL);
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    return program;
}

/* Launches the kernel k on 64 items, and gives its buffer. */
static cl_mem launch(const char* source) {
    cl_program program = build(source, 0);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_mem buffer = clCreateBuffer(context, 0, 64 * sizeof(int), NULL, NULL);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){64}, NULL, 0, NULL, NULL));
    OK(clReleaseKernel(kernel) || clReleaseProgram(program));
    return buffer;
}

/* Runs a source that no cache has seen. */
void* smoke(void* unused) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    char source[200];
    int factor = time.tv_nsec / 100, out[64];
    sprintf(source, "kernel void k(global int *o) { int i = get_global_id(0); o[i] = i * %d; }",
            factor);
    cl_mem buffer = launch(source);
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof out, out, 0, NULL, NULL));
    OK(out[63] != 63 * factor || clReleaseMemObject(buffer));
    return unused;
}

void smoke_in_thread(void) {
    pthread_t thread;
    OK(pthread_create(&thread, NULL, smoke, NULL) || pthread_join(thread, NULL));
}

static void post(cl_event event, cl_int status, void* done) { sem_post(done); }

void wait_for_callback(void) {
    static sem_t done;
    size_t size = 64 << 20;
    cl_event event;
    start();
    sem_init(&done, 0, 0);
    cl_mem buffer = clCreateBuffer(context, 0, size, NULL, NULL);
    OK(clEnqueueFillBuffer(queue, buffer, &(int){0}, sizeof(int), 0, size, 0, NULL, &event));
    OK(clSetEventCallback(event, CL_COMPLETE, post, &done));
    sem_wait(&done);
}

/* A library's job: compute, read back, and save the result if every call succeeded. */
void compute_and_save(void) {
    static unsigned out[64];
    cl_mem buffer = launch(
        "kernel void k(global uint *o) {"
        "    uint x = get_global_id(0);"
        "    for (uint i = 0; i < 20000000; i++) x = x * x + i;"
        "    o[get_global_id(0)] = x | 1;"
        "}");
    ualarm(10000, 0);
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof out, out, 0, NULL, NULL));
    FILE* file = fopen("result.bin", "w");
    fwrite(out, sizeof out, 1, file);
    fclose(file);
}

/* The textbook way to wait for one's children. */
static void wait_all(void) {
    smoke(NULL);
    if (!fork()) _exit(0);
    int reaped = 0;
    while (wait(NULL) > 0) reaped++;
    OK(reaped != 1);
}

/* A daemon sheds the descriptors that it has, and then opens its own. */
static void reuse_descriptors(void) {
    int files[8];
    smoke(NULL);
    for (int descriptor = 3; descriptor < 1024; descriptor++) close(descriptor);
    for (int i = 0; i < 8; i++) {
        char name[16];
        sprintf(name, "log%d", i);
        files[i] = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    }
    smoke(NULL);
    for (int i = 0; i < 8; i++) OK(write(files[i], "data", 4) != 4);
}

static void build_with_tail(void) {
    char text[64];
    memset(text, 0xcd, sizeof text);
    strcpy(text, "kernel void k() {}\n");
    build(text, sizeof text);
}

static void start_python_later(const char* library) {
    smoke(NULL);
    void* python = dlopen(library, RTLD_NOW | RTLD_GLOBAL);
    OK(!python);
    ((void (*)(void))dlsym(python, "Py_Initialize"))();
    OK(((int (*)(const char*))dlsym(python, "PyRun_SimpleString"))("import math"));
    smoke(NULL);
}

#define IS(name) (strcmp(arguments[1], name) == 0)

int main(int count, char** arguments) {
    if (IS("wait_all")) wait_all();
    if (IS("closefrom")) reuse_descriptors();
    if (IS("tail")) build_with_tail();
    if (IS("later_python")) start_python_later(arguments[2]);
#ifdef EMBED
    if (IS("py_unstarted")) smoke(NULL);
    if (IS("py_thread")) Py_Initialize(), smoke_in_thread(), Py_Finalize();
    if (IS("py_sub")) Py_Initialize(), Py_NewInterpreter(), smoke(NULL);
    for (int i = 0; IS("py_again") && i < 3; i++) Py_Initialize(), smoke(NULL), Py_Finalize();
#endif
    return 0;
}
