cmake_minimum_required(VERSION 3.18)
project(flush_denormals C)

find_package(onnxhost 1.0 REQUIRED)
onnxhost_add_plugin(flush_denormals flush_denormals.c)
