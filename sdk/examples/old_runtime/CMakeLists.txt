cmake_minimum_required(VERSION 3.18)
project(old_runtime C)

find_package(onnxhost 1.0 REQUIRED)
onnxhost_add_plugin(old_runtime old_runtime.c)
