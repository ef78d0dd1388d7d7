find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
  ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# The module sees libtuner's installed header and nothing else of the project.
set(CMAKE_UNITY_BUILD OFF)
nanobind_add_module(tuner_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS
  arguments.cpp native.cpp repeated_calls.cpp)
tuner_warnings(tuner_python)
target_link_libraries(tuner_python PRIVATE tuner::tuner)
# A RUNPATH would hide the interpreter's RPATH, by which conda finds the libstdc++ that PyTorch needs.
target_link_options(tuner_python PRIVATE LINKER:--disable-new-dtags)
target_compile_definitions(tuner_python PRIVATE TUNER_VERSION="${PROJECT_VERSION}")

# With this folder of the build on PYTHONPATH, `import tuner` works without installing.
set(package ${CMAKE_CURRENT_BINARY_DIR}/tuner)
set_target_properties(tuner_python PROPERTIES
  OUTPUT_NAME _native
  LIBRARY_OUTPUT_DIRECTORY $<1:${package}>
  INSTALL_RPATH $ORIGIN/lib)
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS tuner/*.py tuner/*.pyi tuner/py.typed)
foreach(path IN LISTS modules ITEMS ${PROJECT_BINARY_DIR}/bin)
  cmake_path(GET path FILENAME name)
  file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
endforeach()

# What a wheel holds beside the Python files.
set(in_wheel COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS tuner_python LIBRARY DESTINATION tuner ${in_wheel})
install(TARGETS tuner_runtime LIBRARY DESTINATION tuner/lib ${in_wheel} NAMELINK_SKIP)
install(TARGETS tuner RUNTIME DESTINATION tuner/bin ${in_wheel})
