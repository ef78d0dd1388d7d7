tuner_library(tuner_cpu
  SOURCES
    cpu_device.cpp host_compiler.cpp image.cpp
    compile/diagnostics.cpp compile/elf_file.cpp compile/kernel_facts.cpp compile/options.cpp
    compile/rewrite.cpp compile/sources.cpp compile/stand_ins.cpp compile/toolchain.cpp
    compile/unsupported.cpp
    run/block_runner.cpp run/block_sync.cpp run/fault.cpp run/fiber.cpp run/launch.cpp
    run/loaded_module.cpp run/machine.cpp run/mapping.cpp run/reversed_blocks.cpp
    run/shared_memory.cpp run/thread_order.cpp run/thread_pool.cpp
  PUBLIC tuner_support
  PRIVATE Boost::context)

file(GLOB emulation CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} emulation/*.cuh)
tuner_embed_files(tuner_cpu cpu_emulation_files BASE . FILES ${emulation})
