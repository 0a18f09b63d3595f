"""No test sees the plugins and pipelines that the machine has installed, or that the user's variables name."""

import os

os.environ.pop("ONNXHOST_PLUGIN_PATH", None)
os.environ.pop("ONNXHOST_PIPELINE_PATH", None)
os.environ["ONNXHOST_PREFIX_PATH"] = ""
