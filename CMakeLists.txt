cmake_minimum_required(VERSION 3.19)
project(revizor_rtl LANGUAGES CXX)

find_package(Python REQUIRED COMPONENTS Interpreter)
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c "import unicorn; print(unicorn.__path__[0], end='')"
  OUTPUT_VARIABLE UNICORN_DIR
  COMMAND_ERROR_IS_FATAL ANY)

add_library(model MODULE
  hardening/native/kmers.cpp
  models/isa/native/api.cpp
  models/isa/native/inputs.cpp
  models/isa/native/model.cpp
  models/isa/native/sempe.cpp
  models/isa/native/speculation.cpp
  oracles/native/interpreter.cpp
  oracles/native/values.cpp)
set_target_properties(model PROPERTIES
  CXX_STANDARD 20
  CXX_STANDARD_REQUIRED ON
  CXX_VISIBILITY_PRESET hidden
  INTERPROCEDURAL_OPTIMIZATION ON)
target_compile_options(model PRIVATE -Wall -Wextra)
target_include_directories(model PRIVATE models/isa/native)
target_include_directories(model SYSTEM PRIVATE "${UNICORN_DIR}/include")
# native.py loads the installed Unicorn first, which satisfies this dependency by its soname.
target_link_libraries(model PRIVATE "${UNICORN_DIR}/lib/libunicorn.so.2")

install(TARGETS model LIBRARY DESTINATION revizor_rtl)
