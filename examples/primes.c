/* Count the primes below a million, on the first device of the first OpenCL platform.
 *
 *     cc examples/primes.c -o primes -lOpenCL
 *     weftcl run --only -- ./primes
 *
 * Compiling needs the OpenCL headers and an ICD loader (on Debian: ocl-icd-opencl-dev).
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

static const char *source =
    "kernel void count_primes(global uint *count)\n"
    "{\n"
    "    uint n = get_global_id(0);\n"
    "    for (uint divisor = 2; divisor * divisor <= n; divisor++)\n"
    "        if (n % divisor == 0)\n"
    "            return;\n"
    "    if (n >= 2)\n"
    "        atomic_inc(count);\n"
    "}\n";

static void check(cl_int status, const char *step)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s failed with OpenCL error %d\n", step, status);
        exit(EXIT_FAILURE);
    }
}

static cl_kernel build_kernel(cl_context context, cl_device_id device)
{
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status, "clCreateProgramWithSource");
    status = clBuildProgram(program, 1, &device, "", NULL, NULL);
    if (status == CL_BUILD_PROGRAM_FAILURE) {
        static char log[1 << 16];
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        fputs(log, stderr);
    }
    check(status, "clBuildProgram");
    cl_kernel kernel = clCreateKernel(program, "count_primes", &status);
    check(status, "clCreateKernel");
    clReleaseProgram(program);
    return kernel;
}

int main(void)
{
    cl_platform_id platform;
    cl_device_id device;
    char name[256];
    check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
    check(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL),
          "clGetPlatformInfo");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL), "clGetDeviceIDs");

    cl_int status;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "clCreateContext");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "clCreateCommandQueueWithProperties");
    cl_uint count = 0;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof count, &count, &status);
    check(status, "clCreateBuffer");
    cl_kernel kernel = build_kernel(context, device);

    size_t limit = 1000000;
    check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer), "clSetKernelArg");
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &limit, NULL, 0, NULL, NULL),
          "clEnqueueNDRangeKernel");
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof count, &count, 0, NULL, NULL),
          "clEnqueueReadBuffer");
    printf("%u primes below %zu, counted on %s\n", count, limit, name);

    clReleaseKernel(kernel);
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return EXIT_SUCCESS;
}
