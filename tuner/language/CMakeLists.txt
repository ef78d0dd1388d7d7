tuner_library(tuner_language
  SOURCES
    # Text and tokens
    cpp_names.cpp cursor.cpp lexed_file.cpp number.cpp token.cpp tokenize.cpp wording.cpp
    # Expressions and values
    evaluate.cpp expression_parser.cpp expression_tree.cpp macro_value.cpp names.cpp size_list.cpp
    tree_builder.cpp value_list.cpp
    # Directives
    data_directives.cpp directives.cpp fragments.cpp launch_directive.cpp options.cpp parse.cpp
    # The C++ and its headers
    branches.cpp code.cpp declarations.cpp file_store.cpp kernels.cpp params_in_code.cpp
    relocatable.cpp source_line.cpp sources.cpp traps.cpp
    # Headers that are left to the compiler
    header_names.cpp include_paths.cpp outside_headers.cpp
    # Slips that would change a template's meaning in silence
    separators.cpp swallowed.cpp
    # Host code beside the kernels
    host_code.cpp top_level.cpp
    # Using a template
    instance.cpp key.cpp npy.cpp npy_header.cpp overrides.cpp problems.cpp reach.cpp template.cpp
    given_arrays.cpp
  PUBLIC tuner_support)
