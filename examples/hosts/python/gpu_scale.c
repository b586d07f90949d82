/* A CPython extension that works in place on any library's device array, through __cuda_array_interface__. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#define CUDA_LAUNCH_ON_ERROR(status, message) return PyErr_Format(PyExc_RuntimeError, "%s", message)
#include "kernels.h"

struct vector {
    double *values;
    Py_ssize_t count;
    cudaStream_t stream;
};

/* An optional key's value, with NULL for None. */
static PyObject *optional(PyObject *interface, const char *key) {
    PyObject *value = PyDict_GetItemString(interface, key);
    return value == Py_None ? NULL : value;
}

static int read_interface(PyObject *interface, struct vector *vector) {
    const char *type = NULL;
    PyObject *address = NULL;
    Py_ssize_t stride = sizeof(double);
    int read_only = 0;
    if (!PyDict_Check(interface) || !optional(interface, "typestr") || !optional(interface, "shape") ||
        !optional(interface, "data")) {
        PyErr_SetString(PyExc_TypeError, "__cuda_array_interface__ needs typestr, shape and data");
        return 0;
    }
    PyObject *strides = optional(interface, "strides"), *stream = optional(interface, "stream");
    if (!PyArg_Parse(optional(interface, "typestr"), "s", &type) ||
        !PyArg_Parse(optional(interface, "shape"), "(n);the array must have one axis", &vector->count) ||
        !PyArg_Parse(optional(interface, "data"), "(Op)", &address, &read_only) ||
        (strides && !PyArg_Parse(strides, "(n)", &stride)))
        return 0;
    if (strcmp(type, "<f8") != 0 || stride != sizeof(double) || read_only || optional(interface, "mask")) {
        PyErr_SetString(PyExc_TypeError, "the array must be float64, contiguous, writable and unmasked");
        return 0;
    }
    vector->values = PyLong_AsVoidPtr(address);
    vector->stream = stream ? PyLong_AsVoidPtr(stream) : NULL; /* 1 and 2 mean what they do to cudart */
    return !PyErr_Occurred();
}

static int to_vector(PyObject *array, void *vector) {
    PyObject *interface = PyObject_GetAttrString(array, "__cuda_array_interface__");
    const int converted = interface && read_interface(interface, vector);
    Py_XDECREF(interface);
    return converted;
}

/* Launching on the array's own stream orders the kernel after whatever is still writing to it. */
static PyObject *scale(PyObject *module, PyObject *arguments) {
    struct vector v;
    double factor = 0;
    int threads = 256;
    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&d|i:scale", to_vector, &v, &factor, &threads))
        return NULL;
    if (!v.stream) /* PyTorch names none, whichever stream is writing */
        CUDA_REQUIRE(cudaDeviceSynchronize());
    CUDA_LAUNCH(scale, (CUDA_GRID_FOR(v.count), threads, 0, v.stream), v.values, (size_t)v.count, factor);
    CUDA_REQUIRE(cudaStreamSynchronize(v.stream));
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"scale", scale, METH_VARARGS,
     "scale(array, factor, threads_per_block=256, /)\n--\n\n"
     "Multiplies a float64 vector on the current device by factor, in place."},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "gpu_scale", .m_methods = methods};

PyMODINIT_FUNC PyInit_gpu_scale(void) { return PyModuleDef_Init(&definition); }
