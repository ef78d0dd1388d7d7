# Header-only C++17 that includes nothing else of the project, since exported headers hold it too.
add_library(tuner_launch INTERFACE)
tuner_folder_view(view)
target_include_directories(tuner_launch INTERFACE $<BUILD_INTERFACE:${view}>)
target_link_libraries(tuner_launch INTERFACE Threads::Threads ${CMAKE_DL_LIBS})
