"""Tests gpu_scale with arrays made by hand, in managed memory from the cudart that the process has loaded."""

import ctypes
import os
import types
import unittest

import gpu_scale

# The stand-in, if it is preloaded; otherwise the cudart that the extension depends on.
cudart = ctypes.CDLL(None if "standin" in os.environ.get("LD_PRELOAD", "") else gpu_scale.__file__)


def device_array(values, **changes):
    address = ctypes.c_void_p()
    assert cudart.cudaMallocManaged(ctypes.byref(address), ctypes.c_size_t(8 * len(values) + 8), 1) == 0
    view = (ctypes.c_double * len(values)).from_address(address.value)
    view[:] = values
    interface = {"version": 3, "shape": (len(values),), "typestr": "<f8", "data": (address.value, False)}
    return types.SimpleNamespace(view=view, __cuda_array_interface__={**interface, **changes})


class Scale(unittest.TestCase):
    def test_scales_in_place(self):
        for changes in {}, {"strides": None, "stream": None}, {"strides": (8,), "stream": 1}, {"stream": 2}:
            array = device_array(range(1000), **changes)
            gpu_scale.scale(array, 3)
            self.assertEqual(list(array.view), list(range(0, 3000, 3)))

    def test_it_waits_for_a_stream_that_the_array_does_not_name(self):
        array, source, stream = device_array([1, 2]), device_array([5, 7]), ctypes.c_void_p()
        gpu_scale.scale(array, 1)  # loading the kernel may itself wait
        if hasattr(cudart, "standin_calls"):
            self.assertGreater(cudart.standin_calls(b"cudaDeviceSynchronize"), 0)
            return
        non_blocking, device_to_device = 1, 3
        assert cudart.cudaStreamCreateWithFlags(ctypes.byref(stream), non_blocking) == 0
        assert cudart.cudaLaunchHostFunc(stream, ctypes.CDLL(None).usleep, ctypes.c_void_p(100_000)) == 0
        assert cudart.cudaMemcpyAsync(array.view, source.view, ctypes.c_size_t(16), device_to_device, stream) == 0
        gpu_scale.scale(array, 3)
        assert cudart.cudaStreamSynchronize(stream) == 0
        self.assertEqual(list(array.view), [15, 21])

    def test_an_empty_array_needs_no_memory(self):
        self.assertIsNone(gpu_scale.scale(device_array([], data=(0, False)), 3))

    def test_a_failed_launch_raises_and_the_next_works(self):
        array = device_array([1, 2])
        with self.assertRaisesRegex(RuntimeError, r"(?s)gpu_scale\.c:\d+: .*launch of scale.*block\.x is 2048"):
            gpu_scale.scale(array, 3, 2048)
        gpu_scale.scale(array, 5)
        self.assertEqual(list(array.view), [5, 10])

    def test_a_negative_length_is_refused(self):
        with self.assertRaisesRegex(RuntimeError, "is -1, which is negative"):
            gpu_scale.scale(device_array([1], shape=(-1,)), 3)

    def test_other_layouts_are_refused(self):
        for changes in ({"typestr": "<f4"}, {"shape": (1, 2)}, {"strides": (16,)}, {"data": (8, True)},
                        {"data": None}, {"data": ("8", False)}, {"mask": object()}, {"stream": "1"}):
            array = device_array([1, 2], **changes)
            with self.subTest(changes), self.assertRaises(TypeError):
                gpu_scale.scale(array, 3)
            self.assertEqual(list(array.view), [1, 2])

    def test_a_host_object_is_refused(self):
        with self.assertRaisesRegex(AttributeError, "__cuda_array_interface__"):
            gpu_scale.scale([1.0, 2.0], 3)


unittest.main()
