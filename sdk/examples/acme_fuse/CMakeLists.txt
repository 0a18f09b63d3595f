cmake_minimum_required(VERSION 3.18)
project(acme_fuse C)

find_package(onnxhost 1.1 REQUIRED)
onnxhost_add_plugin(acme_fuse acme_fuse.c)
target_link_libraries(acme_fuse PRIVATE onnxhost::rules)
