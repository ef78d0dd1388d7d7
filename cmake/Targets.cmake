function(tuner_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
    # g++ 12 and 13 raise these falsely inside std::optional and std::string.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-restrict>
    $<$<CXX_COMPILER_ID:GNU>:-Wshadow=local>
    $<$<BOOL:${TUNER_WERROR}>:-Werror>)
endfunction()

# An include folder that holds the current folder, under its path from the project's root, and nothing
# else. So a file can include only the folders that its target links to.
function(tuner_folder_view variable)
  file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  cmake_path(GET path FILENAME name)
  cmake_path(GET path PARENT_PATH parent)
  set(view ${PROJECT_BINARY_DIR}/views/${name})
  file(MAKE_DIRECTORY ${view}/${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${path} SYMBOLIC)
  set(${variable} ${view} PARENT_SCOPE)
endfunction()

function(tuner_library target)
  cmake_parse_arguments(arg "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(${target} STATIC ${arg_SOURCES})
  tuner_folder_view(view)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${view}>)
  target_link_libraries(${target} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  tuner_warnings(${target})
endfunction()

# A library of all the sources in and below the current folder.
function(tuner_layer target)
  cmake_parse_arguments(arg "" "" "EXCEPT;PUBLIC;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  list(REMOVE_ITEM sources "" ${arg_EXCEPT})
  tuner_library(${target} SOURCES ${sources} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# Compiles files into `target` as `std::span<const EmbeddedFile> tuner::<function>()`, to be
# declared by the caller. FILES are patterns below BASE, and each is named by its path from there.
function(tuner_embed_files target function)
  cmake_parse_arguments(arg "" "BASE" "FILES" ${ARGN})
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  set(script ${PROJECT_SOURCE_DIR}/cmake/EmbedFiles.cmake)
  cmake_path(ABSOLUTE_PATH arg_BASE NORMALIZE)
  set(files "")
  foreach(pattern IN LISTS arg_FILES)
    file(GLOB matches CONFIGURE_DEPENDS RELATIVE ${arg_BASE} ${arg_BASE}/${pattern})
    list(APPEND files ${matches})
  endforeach()
  list(TRANSFORM files PREPEND ${arg_BASE}/ OUTPUT_VARIABLE inputs)
  list(JOIN files "," names)
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} -DBASE=${arg_BASE} -DNAMES=${names}
            -DOUTPUT=${output} -P ${script}
    DEPENDS ${inputs} ${script} VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()

# A doctest program, registered with CTest under its own name.
function(tuner_test target)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${target} ${arg_SOURCES})
  target_link_libraries(${target} PRIVATE tuner_test_main ${arg_LIBRARIES})
  tuner_warnings(${target})
  # Optimising test code costs more build time than it saves.
  target_compile_options(${target} PRIVATE -O0)
  add_test(NAME ${target} COMMAND ${target})
  set_tests_properties(${target} PROPERTIES TIMEOUT ${TUNER_TEST_TIMEOUT})
endfunction()
