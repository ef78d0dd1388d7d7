# tuner_embed(<target> TEMPLATE <file.kt> CACHE <cache or dump>
#             [FORMAT launcher|config|defines|json] [OUTPUT <file name>] [OPTIONS <export option>...]
#             [PATH_VARIABLE <variable>])
#
# Exports a tuned template while <target> is built, and lets its sources include the result.
# docs/install.md has the details.
function(tuner_embed target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TEMPLATE;CACHE;FORMAT;OUTPUT;PATH_VARIABLE" "OPTIONS")
  if(NOT TARGET "${target}")
    message(FATAL_ERROR "tuner_embed: there is no target '${target}'; add it first")
  endif()
  if(DEFINED arg_UNPARSED_ARGUMENTS OR NOT DEFINED arg_TEMPLATE OR NOT DEFINED arg_CACHE)
    message(FATAL_ERROR "tuner_embed: write tuner_embed(${target} TEMPLATE <file.kt> CACHE <file> "
      "[FORMAT <format>] [OUTPUT <name>] [OPTIONS <option>...] [PATH_VARIABLE <variable>])")
  endif()
  if(NOT DEFINED arg_FORMAT)
    set(arg_FORMAT launcher)
  endif()
  if(arg_FORMAT MATCHES "^(launcher|config)$")
    set(extension hpp)
  elseif(arg_FORMAT MATCHES "^(defines|json)$")
    set(extension ${arg_FORMAT})
  else()
    message(FATAL_ERROR
      "tuner_embed: FORMAT is launcher, config, defines or json, not '${arg_FORMAT}'")
  endif()
  if(NOT DEFINED arg_OUTPUT)
    get_filename_component(stem "${arg_TEMPLATE}" NAME_WLE)
    set(arg_OUTPUT "${stem}.${extension}")
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/tuner_embed/${target}")
  set(output "${folder}/${arg_OUTPUT}")
  string(MD5 digest "${arg_OUTPUT}")
  string(SUBSTRING ${digest} 0 8 digest)
  set(step ${target}_export_${digest})
  if(TARGET ${step})
    message(FATAL_ERROR "tuner_embed: ${target} already has ${arg_OUTPUT}; give this one an OUTPUT")
  endif()
  get_filename_component(output_folder "${output}" DIRECTORY)
  file(MAKE_DIRECTORY "${output_folder}")

  # The export runs in every build, and the file is replaced only if it differs. No list of inputs
  # would do: a template includes other files, and a cache can change in its -wal file alone.
  add_custom_target(${step}
    COMMAND tuner::program export "${arg_TEMPLATE}" --cache "${arg_CACHE}" --format ${arg_FORMAT}
            ${arg_OPTIONS} -o "${output}.new" --force
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${output}.new" "${output}"
    BYPRODUCTS "${output}" "${output}.new"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Exporting ${arg_TEMPLATE}"
    VERBATIM)
  add_dependencies(${target} ${step})
  if(DEFINED arg_PATH_VARIABLE)
    set(${arg_PATH_VARIABLE} "${output}" PARENT_SCOPE)
  endif()
  if(extension STREQUAL "hpp")
    _tuner_require(${target} INCLUDE_DIRECTORIES "$<BUILD_INTERFACE:${folder}>")
    if(CMAKE_CXX_COMPILER_LOADED)
      _tuner_require(${target} COMPILE_FEATURES cxx_std_17)
    endif()
    if(CMAKE_CUDA_COMPILER_LOADED)
      _tuner_require(${target} COMPILE_FEATURES cuda_std_17)
    endif()
  endif()
  if(arg_FORMAT STREQUAL "launcher")
    _tuner_require(${target} LINK_LIBRARIES ${CMAKE_DL_LIBS} pthread)
  endif()
endfunction()

# Sets properties, since target_link_libraries() refuses to mix its plain and keyword forms.
function(_tuner_require target property)
  get_target_property(type ${target} TYPE)
  if(NOT type STREQUAL "INTERFACE_LIBRARY")
    set_property(TARGET ${target} APPEND PROPERTY ${property} ${ARGN})
  endif()
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_${property} ${ARGN})
endfunction()
