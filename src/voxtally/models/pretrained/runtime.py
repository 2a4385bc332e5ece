"""Start ONNX Runtime on one thread, since parallel work uses processes, and without its telemetry."""

import os
from typing import TypeAlias

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Read as the library loads.

import onnxruntime

Session: TypeAlias = onnxruntime.InferenceSession


def open_session(graph: bytes) -> Session:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # It would keep a plan for every length of input.
    return Session(graph, options, providers=["CPUExecutionProvider"])
